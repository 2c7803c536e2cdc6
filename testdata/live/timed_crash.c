/* timed_crash MIB: a child fills this much memory and crashes. Prints the milliseconds until the
 * kernel lets it go, and until it has also freed its memory and can be waited for. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct {
  pthread_mutex_t held; /* robust, so the kernel gives it up as soon as the child starts to exit */
  pthread_barrier_t is_ready;
  double crash_time;
} Shared;

char *volatile ballast;
int *volatile nowhere;

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void crash(Shared *shared, size_t size) {
  ballast = malloc(size);
  for (size_t at = 0; at < size; at += 256) memcpy(ballast + at, &at, sizeof at);
  pthread_mutex_lock(&shared->held);
  pthread_barrier_wait(&shared->is_ready);
  shared->crash_time = milliseconds();
  *nowhere = 1;
}

int main(int argc __attribute__((unused)), char **argv) {
  Shared *shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_mutexattr_t robust;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&shared->held, &robust);
  pthread_barrierattr_t between;
  pthread_barrierattr_init(&between);
  pthread_barrierattr_setpshared(&between, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared->is_ready, &between, 2);
  if (!fork()) crash(shared, strtoul(argv[1], NULL, 10) << 20);
  pthread_barrier_wait(&shared->is_ready);
  pthread_mutex_lock(&shared->held);
  double let_go = milliseconds();
  wait(NULL);
  printf("%.0f %.0f\n", let_go - shared->crash_time, milliseconds() - shared->crash_time);
  return 0;
}
