#pragma once

#include "coreinspect/capture/live_process.h"

/* `threads` holds the pid_t of those that have stopped. It is called in the tracing thread, and
 * again if one that was left asleep has woken. */
typedef bool (*WhilePaused)(const GArray *threads, void *data, GError **error);

/* Stops every thread for the time of one call. No signal is sent and none is lost, and the threads
 * go on even if this process is killed. */
bool live_process_pause(LiveProcess *live, WhilePaused run, void *data, GError **error);
