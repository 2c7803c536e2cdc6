/* Frames of every shape: inlined, variable-sized, realigned, cold, and called back from libc. */
#include <pthread.h>
#include <stdlib.h>

#include "../parked.h"

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

volatile int sink;
int *volatile nowhere;

INLINE void store(int value) {
  sink = value;
  *nowhere = value;
  sink = value + 1;
}

INLINE void store_twice(int value) {
  store(value * 2);
  sink++;
}

NOINLINE __attribute__((cold, noreturn)) void give_up(int value) {
  store_twice(value);
  abort();
}

NOINLINE void check(int value) {
  if (__builtin_expect(value > 0, 0)) give_up(value);
  sink = 0;
}

NOINLINE void realigned(int size) {
  volatile char aligned[64] __attribute__((aligned(64)));
  volatile char variable[size];
  aligned[0] = variable[0] = (char)size;
  check(aligned[0]);
  sink = (unsigned char)variable[0];
}

static int compare(const void *a, const void *b) {
  realigned(*(const int *)a + *(const int *)b);
  return sink;
}

static void *sleeper(void *unused) {
  while (!sink) pause();
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  for (int i = 0; i < 2; i++) pthread_create(&thread, NULL, sleeper, argv);
  wait_for_sleeping_threads(2);
  int values[] = {argc + 2, argc + 1};
  qsort(values, 2, sizeof *values, compare);
  return values[0];
}
