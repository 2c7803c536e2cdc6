/* A forked process that does work which may crash or overrun, and answers in messages. */
#pragma once

#include "options.h"

typedef struct {
  GPid pid;
  int socket;
  int64_t deadline;    /* on the monotonic clock */
  uint64_t max_memory; /* of its own, not counting the files that it maps */
  const char *limit_reached;
  int status; /* as waitpid gave it */
} Child;

/* One that is not yet started, with the limits for work that begins now. */
Child child_limits(const Options *options);

/* In the child, `run` gets the socket, and returns the exit status. */
bool child_start(Child *child, int (*run)(int socket, void *data), void *data, GError **error);

/* Sets `limit_reached` if it has been, and returns that. */
bool child_has_overrun(Child *child);

/* The next message; NULL if the child has ended or overrun. */
GString *child_receive(Child *child);

/* Waits for the child, or ends one that has overrun. Returns what became of it, to follow "the
 * analysis"; the caller frees that. */
char *child_stop(Child *child);

bool message_send(int socket, const char *bytes, size_t size);
/* NULL once the other side is gone. */
GString *message_receive(int socket);

/* How often a parent looks at the limits, in milliseconds. */
enum { CHILD_WATCH_INTERVAL = 50 };
