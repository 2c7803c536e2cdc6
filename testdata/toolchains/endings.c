/* endings BUG: deaths that each C library, or each compiler, brings about in its own way. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>

#include "../parked.h"

#define NOINLINE __attribute__((noinline))

volatile int sink, one = 1;
pthread_mutex_t locks[2];
static pthread_barrier_t both_hold;

NOINLINE int descend(int depth) {
  volatile char frame[64];
  frame[0] = (char)depth;
  return one ? descend(depth + 1) + frame[0] : 0;
}

static void *overflow(void *unused) {
  sink = descend(0);
  return unused;
}

NOINLINE int add(int a, int b) { return a + b; }

NOINLINE void stop_here(void) {
  __asm__ volatile("int3");
  sink++;
}

NOINLINE void copy_name(const char *name) {
  char buffer[8];
  memcpy(buffer, name, strlen(name) + 1);
  puts(buffer);
}

NOINLINE void run_out_of_time(void) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGABRT};
  timer_t timer;
  /* The second timer has the id 1, where another signal has its sender. */
  for (int i = 0; i < 2; i++) timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL);
  for (;;) pause();
}

static void give_up(int number) {
  (void)number;
  abort();
}

static void end_by_watchdog(void) {
  wait_for_sleeping_threads(2);
  signal(SIGALRM, give_up);
  ualarm(1000, 0);
  for (;;) pause();
}

/* Prints its id, and the lock that it waits for. */
NOINLINE void *cross(void *index) {
  long other = !index;
  pthread_mutex_lock(&locks[!other]);
  pthread_barrier_wait(&both_hold);
  printf("%ld\tmutex locks[%ld]\n", syscall(SYS_gettid), other);
  fflush(stdout);
  pthread_mutex_lock(&locks[other]);
  for (;;) pause();
}

static void deadlock(const char *kind) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  if (strstr(kind, "inheriting")) pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
  if (strstr(kind, "robust")) pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  for (int i = 0; i < 2; i++) pthread_mutex_init(&locks[i], &attributes);
  pthread_barrier_init(&both_hold, NULL, 2);
  pthread_t thread;
  pthread_create(&thread, NULL, cross, NULL);
  pthread_create(&thread, NULL, cross, (void *)1);
  end_by_watchdog();
}

static pthread_t joiners[2];

NOINLINE void *join_other(void *index) {
  if (!index) pthread_mutex_lock(&locks[0]);
  pthread_barrier_wait(&both_hold);
  printf("%ld\t%s\n", syscall(SYS_gettid), index ? "mutex locks[0]" : "to end");
  fflush(stdout);
  index ? pthread_mutex_lock(&locks[0]) : pthread_join(joiners[1], NULL);
  sink++;
  return NULL;
}

/* The first thread joins the second, which wants the first one's lock. */
static void deadlock_in_join(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  /* musl's plain mutex does not record its owner. */
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_init(&locks[0], &attributes);
  pthread_barrier_init(&both_hold, NULL, 2);
  pthread_create(&joiners[1], NULL, join_other, (void *)1);
  pthread_create(&joiners[0], NULL, join_other, NULL);
  end_by_watchdog();
}

int main(int argc, char **argv) {
  const char *bug = argv[argc - 1];
  pthread_t thread;
  if (strcmp(bug, "thread_overflow") == 0 && !pthread_create(&thread, NULL, overflow, NULL))
    pthread_join(thread, NULL);
  if (strcmp(bug, "signed_overflow") == 0) sink = add(INT_MAX, one);
  if (strcmp(bug, "breakpoint") == 0) stop_here();
  if (strcmp(bug, "fortified_copy") == 0) copy_name(bug);
  if (strcmp(bug, "timer") == 0) run_out_of_time();
  if (strcmp(bug, "join") == 0) deadlock_in_join();
  if (strstr(bug, "_locks")) deadlock(bug);
  return sink;
}
