/* locks SHAPE: threads that wait, in a cycle or not. Each prints its id and what it waits for, and
 * once all are asleep a timer's signal ends the process. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "../parked.h"

enum { RING = 19 };

struct {
  long total;
  pthread_mutex_t locks[RING];
} bank;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t queue_ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all_hold;
static pthread_t threads[RING];
static const char *shape;
static long count;
volatile int is_done;

static void say(const char *what, long index) {
  printf(index < 0 ? "%d\t%s\n" : "%d\t%s[%ld]\n", gettid(), what, index);
  fflush(stdout);
}

__attribute__((noinline)) static void transfer(long to) {
  say("mutex bank.locks", to);
  if (strcmp(shape, "timed") == 0)
    pthread_mutex_timedlock(&bank.locks[to], &(struct timespec){.tv_sec = time(NULL) + 1000});
  else
    pthread_mutex_lock(&bank.locks[to]);
  bank.total++;
}

static void *in_ring(void *index) {
  long own = (long)index;
  pthread_mutex_lock(&bank.locks[own]);
  pthread_barrier_wait(&all_hold);
  if (own == count - 1 && strcmp(shape, "chain") == 0) {
    say("condition queue_ready", -1);
    while (!is_done) pthread_cond_wait(&queue_ready, &bank.locks[RING - 1]);
  }
  transfer((own + 1) % count);
  return NULL;
}

/* The first joins the second, which reads what the first has locked for writing. */
static void *mixed(void *index) {
  if (!index) pthread_rwlock_wrlock(&table);
  pthread_barrier_wait(&all_hold);
  say(index ? "rwlock table" : "to end", -1);
  if (index) pthread_rwlock_rdlock(&table);
  pthread_join(threads[1], NULL);
  bank.total++;
  return NULL;
}

static void give_up(int number) {
  (void)number;
  abort();
}

int main(int argc, char **argv) {
  shape = argv[argc - 1];
  count = strcmp(shape, "ring") == 0 ? RING : strcmp(shape, "self") == 0 ? 1 : 2;
  pthread_barrier_init(&all_hold, NULL, count + 1);
  for (long i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, strcmp(shape, "mixed") == 0 ? mixed : in_ring, (void *)i);
  pthread_barrier_wait(&all_hold);
  wait_for_sleeping_threads((int)count);
  signal(SIGALRM, give_up);
  ualarm(1000, 0);
  for (;;) pause();
}
