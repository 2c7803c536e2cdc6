/* The code that is generated: linked at an address for host.c, or compiled by lli. */
#ifndef LOAD
#define LOAD load
#endif

int calls;

static inline __attribute__((always_inline)) int peek(const volatile int *place) { return *place; }

__attribute__((noinline)) static int LOAD(const int *place, int scale) {
  calls++;
  return peek(place) * scale;
}

__attribute__((noinline)) int entry(const int *place, int (*next)(const int *)) {
  volatile int padding[40];
  padding[calls] = 1;
  return (next ? next(place) : LOAD(place, calls + 7)) + padding[0];
}

int (*volatile no_function)(const int *);
const int *volatile nowhere;

int main(void) { return entry(nowhere, no_function) + 1; }
