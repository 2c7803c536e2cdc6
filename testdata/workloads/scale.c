/* scale threads|gibibytes|frames|mappings COUNT: aborts with that much of one thing. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_barrier_t started;
volatile long sink;

static void *park(void *unused) {
  pthread_barrier_wait(&started);
  pause();
  return unused;
}

__attribute__((noinline)) static void descend(long depth) {
  if (depth <= 0) abort();
  if (sink >= 0) descend(depth - 1);
  sink = depth;
}

static void *dive(void *depth) {
  descend(*(long *)depth);
  return NULL;
}

static pthread_t start(void *(*function)(void *), void *argument, size_t stack_size) {
  pthread_attr_t attributes;
  pthread_t thread = 0;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  if (pthread_create(&thread, &attributes, function, argument)) _exit(1);
  return thread;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long count = strtol(argv[2], NULL, 10);
  if (strcmp(argv[1], "threads") == 0) {
    pthread_barrier_init(&started, NULL, count + 1);
    for (long i = 0; i < count; i++) start(park, NULL, 32 << 10);
    pthread_barrier_wait(&started);
  } else if (strcmp(argv[1], "frames") == 0) {
    pthread_join(start(dive, &count, count * 64 + (1 << 20)), NULL);
  } else if (strcmp(argv[1], "mappings") == 0) {
    int file = open(argv[0], O_RDONLY);
    for (long i = 0; i < count; i++)
      if (mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0) == MAP_FAILED) return 1;
  } else {
    char *sparse = mmap(NULL, count << 30, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sparse == MAP_FAILED) return 1;
    for (long i = 0; i < count; i++) sparse[i << 30] = 1;
  }
  abort();
}
