/* busy SEED THREADS: allocates and frees until a timer ends it, as often as not inside malloc. It
 * never leaks and never damages a block. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { SLOTS = 500, MOST_THREADS = 4 };

static void *volatile slots[MOST_THREADS][SLOTS];

static void *churn(void *number) {
  for (unsigned seed = (size_t)number;; seed = seed * 1103515245 + 12345) {
    void *volatile *slot = &slots[(size_t)number % MOST_THREADS][(seed >> 8) % SLOTS];
    free(*slot);
    *slot = malloc((seed >> 20) % 3000 + 1);
  }
  return NULL;
}

int main(int argc, char **argv) {
  size_t seed = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
  pthread_t thread;
  timer_t timer;
  for (long i = 1; argc > 2 && i < strtol(argv[2], NULL, 10); i++)
    pthread_create(&thread, NULL, churn, (void *)(seed + i));
  timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGABRT}, &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 20000000}}, NULL);
  churn((void *)seed);
}
