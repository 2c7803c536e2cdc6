/* threads ROUNDS KEPT: each thread makes and releases buffers, keeps some, and then all abort. */
#include <pthread.h>

#include "session.h"

enum { THREADS = 8 };

static cl_context context;
static cl_mem common;
static long rounds, kept;

static void *work(void *unused) {
  for (long i = 0; i < rounds; i++) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 16 + i, NULL, NULL);
    clRetainMemObject(common);
    if (i % (rounds / kept) == 0)
      expect(buffer, "buffer", "buffer");
    else
      clReleaseMemObject(buffer);
    clReleaseMemObject(common);
  }
  return unused;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  rounds = strtol(argv[1], NULL, 10);
  kept = strtol(argv[2], NULL, 10);
  context = open_context();
  common = clCreateBuffer(context, CL_MEM_READ_WRITE, 1, NULL, NULL);
  expect(common, "buffer", "common");
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  abort();
}
