/* A forked process that does work which may crash or overrun, and answers in JSON messages. */
#pragma once

#include "coreinspect/report/report.h"

typedef struct {
  GPid pid;
  int socket;
  int64_t deadline; /* on the monotonic clock */
} Child;

/* In the child, `run` gets the socket and the process ends when it returns. */
bool child_start(Child *child, void (*run)(int socket, void *data), void *data, GError **error);

/* Ends the child if it still runs, and returns what became of it, for a sentence; NULL if it had
 * ended by itself and well. The caller frees it. */
char *child_stop(Child *child, bool has_overrun);

bool message_send(int socket, const char *bytes, size_t size);

/* NULL once the other side is gone. A `deadline` of 0 means none. */
GString *message_receive(int socket, int64_t deadline, bool *has_overrun);
