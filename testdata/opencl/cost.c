/* Prints the nanoseconds that each kind of call takes, at best of several rounds. */
#include <time.h>

#include "session.h"

enum { CALLS = 10000, ROUNDS = 15, KINDS = 4, DEPTH = 5 };

static cl_context context;
static cl_mem buffers[CALLS];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static __attribute__((noinline)) void call_all(int kind) {
  size_t size = 0;
  for (int i = 0; i < CALLS; i++) {
    if (kind == 0) buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
    if (kind == 1) clRetainMemObject(buffers[i]);
    if (kind == 2) clGetMemObjectInfo(buffers[i], CL_MEM_SIZE, sizeof size, &size, NULL);
    if (kind == 3) clReleaseMemObject(buffers[i]);
  }
}

/* With main and the start-up code, the layer has ten frames to record. */
static __attribute__((noinline)) double time_at_depth(int kind, int depth) {
  volatile double start = now();
  if (depth > 1) {
    start = time_at_depth(kind, depth - 1);
    return start;
  }
  call_all(kind);
  return (now() - start) / CALLS;
}

int main(void) {
  context = open_context();
  double best[KINDS] = {0};
  for (int round = 0; round < ROUNDS; round++) {
    for (int kind = 0; kind < KINDS; kind++) {
      double taken = time_at_depth(kind, DEPTH);
      if (round == 0 || taken < best[kind]) best[kind] = taken;
      /* Undoes the retains, so that the timed release is the one that frees. */
      if (kind == 1) call_all(3);
    }
  }
  for (int kind = 0; kind < KINDS; kind++) printf("%.1f\n", best[kind]);
}
