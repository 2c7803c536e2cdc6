/* A process that is still there, as /proc shows it. */
#pragma once

#include <sys/types.h>

#include "coreinspect/image/write.h"

typedef struct {
  pid_t pid;
  int folder; /* that of a living thread; it never leads to a later owner of the id */
  int memory; /* opened once, so that it can be read with fewer rights */
  /* These are read when it is opened, since it may be gone soon. */
  char *status, *cgroup;
  GBytes *auxv;
  bool forbids_cores;  /* by a hard limit of 0 */
  bool has_our_users;  /* it is in our user namespace */
  uid_t memory_owner;  /* root, if its own user may not trace it */
  char *root;          /* a path to its root folder */
  GHashTable *threads; /* ThreadFacts, by the id that they have here */
} LiveProcess;

/* The error names what forbids it, if something does. */
LiveProcess *live_process_open(pid_t pid, GError **error);
void live_process_close(LiveProcess *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveProcess, live_process_close)

/* The contents of a file in its folder, or NULL. `size` may be NULL. The caller frees them. */
char *live_process_read(const LiveProcess *live, const char *name, gsize *size);
/* The same for /proc/TID/NAME. */
char *read_proc_file(pid_t tid, const char *name, gsize *size);

/* What follows "NAME:" in the text of a status file, to its end; "" if it is not there. */
const char *status_field(const char *status, const char *name);
/* The first number of that line, or 0. */
uint64_t status_number(const char *status, const char *name, unsigned base);

/* The pid_t of each thread that has not ended, the main one first. The caller frees the array. */
GArray *process_list_threads(pid_t pid);
ThreadFacts *live_process_thread(LiveProcess *live, pid_t tid);

/* A note with the names of the threads that were asked for, and its other LiveFacts. */
void live_process_append_facts(const LiveProcess *live, Platform platform, GString *notes);

/* False once its memory is gone. */
bool live_process_is_there(const LiveProcess *live);

/* The id that it knows itself by. */
pid_t live_process_inner_pid(const LiveProcess *live);

/* Opens the file behind one of its mappings, which only root may do; -1 otherwise. */
int live_process_open_mapped(const LiveProcess *live, Range mapping, int flags);

/* Keeps the files of its modules within reach of live->root. */
void live_process_hold_files(const LiveProcess *live, const Core *core);

/* Fails, with the likeliest cause of an attempt to read or trace it that ended with `reason`. */
bool process_refusal(pid_t pid, int reason, GError **error);
