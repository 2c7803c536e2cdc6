/* victim MIB [KIND]: fills this much memory, and crashes in a thread with a name. It prints its id
 * and the time of the crash. KIND picks the function, and so the signature. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  int number;
  int *total;
} Order;

char *volatile ballast;

__attribute__((noinline)) static void settle(Order *order, int amount) { *order->total = amount; }

__attribute__((noinline)) static void refund(Order *order, int amount) { *order->total -= amount; }

static void *work(void *kind) {
  Order *order = calloc(1, sizeof *order);
  order->number = 4711;
  pthread_setname_np(pthread_self(), "cashier");
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("%d %lld\n", getpid(), now.tv_sec * 1000000LL + now.tv_nsec / 1000);
  fflush(stdout);
  (kind ? refund : settle)(order, 25);
  free(order);
  return NULL;
}

int main(int argc, char **argv) {
  size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 0;
  ballast = malloc(size + 1);
  for (size_t at = 0; at < size; at += 256) memcpy(ballast + at, &at, sizeof at);
  pthread_t thread;
  pthread_create(&thread, NULL, work, argc > 2 ? argv[2] : NULL);
  pthread_join(thread, NULL);
  return 0;
}
