/* The core that the kernel writes to a handler's standard input. The process stays for as long as
 * that is open and unread. */
#pragma once

#include "coreinspect/capture/live_process.h"

typedef struct {
  LiveProcess *live; /* NULL if the process is gone, or is not the core's */
  bool reads_live;   /* the core's memory comes from it */
  Core *core;        /* NULL if it cannot be read, such as one for another CPU */
  GError *problem;   /* then, why */
  GBytes *taken;     /* what has been read of standard input */
  char *program;
  bool forbids_cores;
} Incoming;

/* Reads no more than it must. Fails if there is no core. */
bool incoming_open(Incoming *incoming, pid_t pid, GError **error);
void incoming_close(Incoming *incoming);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Incoming, incoming_close)

/* Compresses the whole core into the file. Fails once that has more than `most` bytes. */
bool incoming_save_whole(const Incoming *incoming, int fd, uint64_t most, GError **error);

/* Lets the process go. */
void incoming_release(void);
