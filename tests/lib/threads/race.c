/* A race on purpose, to show that the pool's own locks do not hide one from ThreadSanitizer. */
#include <stdatomic.h>

#include "coreinspect/base/workers.h"

typedef struct {
  atomic_int started, written;
  long unguarded;
} Shared;

/* Relaxed atomics make the jobs overlap and take turns, and order nothing. */
static void count(void *data) {
  Shared *shared = data;
  int turn = atomic_fetch_add_explicit(&shared->started, 1, memory_order_relaxed);
  while (atomic_load_explicit(&shared->started, memory_order_relaxed) < 2 ||
         atomic_load_explicit(&shared->written, memory_order_relaxed) < turn)
    continue;
  shared->unguarded++;
  atomic_fetch_add_explicit(&shared->written, 1, memory_order_relaxed);
  while (atomic_load_explicit(&shared->written, memory_order_relaxed) < 2) continue;
}

int main(void) {
  Shared shared = {0};
  Workers *workers = workers_create(2);
  workers_add(workers, count, &shared);
  workers_add(workers, count, &shared);
  workers_finish(workers);
}
