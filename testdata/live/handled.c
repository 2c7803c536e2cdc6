/* Faults deep in its own stack, and aborts in a handler that runs on another. */
#include <signal.h>
#include <stdlib.h>

int *volatile nowhere;

static void on_fault(int number __attribute__((unused))) { abort(); }

static int descend(int depth) {  // NOLINT(misc-no-recursion)
  volatile char room[2000] = {1};
  return room[0] + (depth ? descend(depth - 1) : *nowhere);
}

int main(void) {
  enum { SIZE = 1 << 20 };
  static stack_t other = {.ss_size = SIZE};
  other.ss_sp = malloc(SIZE);
  sigaltstack(&other, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
  return descend(20);
}
