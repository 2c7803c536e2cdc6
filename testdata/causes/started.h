/* Tells a test that all threads are started, and which process to watch. */
#pragma once

#include <stdio.h>
#include <unistd.h>

static inline void say_started(void) {
  FILE *file = fopen("started", "w");
  fprintf(file, "%d\n", getpid());
  fclose(file);
}
