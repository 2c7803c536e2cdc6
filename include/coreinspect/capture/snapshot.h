/* The start of a core, much as the kernel would write it, for a process that the calling thread
 * traces and has stopped. */
#pragma once

#include <signal.h>

#include "coreinspect/capture/live_process.h"

typedef struct Snapshot Snapshot;

/* Does what needs no stop. `live` must outlive the result. */
Snapshot *snapshot_prepare(LiveProcess *live, GError **error);
void snapshot_destroy(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_destroy)

/* In both of these, `threads` holds the pid_t of the stopped threads. */

/* A core whose memory is copied when it is read. */
Core *snapshot_open_core(Snapshot *snapshot, const GArray *threads, GError **error);

/* Writes a whole core over the file. If there is a `signal`, the first thread is dying of it. */
bool snapshot_write_whole(Snapshot *snapshot, const GArray *threads, const siginfo_t *signal,
                          int fd, GError **error);
