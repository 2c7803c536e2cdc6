/* Writes the core of a process that the calling thread traces, much as the kernel would. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

/* `threads` holds the pid_t of stopped threads; the first is about to die of `signal`. */
bool write_core(const char *path, pid_t pid, const GArray *threads, const siginfo_t *signal,
                GError **error);

/* The contents of /proc/TID/NAME, or NULL. `size` may be NULL. */
char *read_proc_file(pid_t tid, const char *name, gsize *size);
