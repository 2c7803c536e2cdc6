#include "parallel.h"

#include "coreinspect/base/workers.h"

typedef struct {
  unsigned count;
  Step step;
  void *data;
  int next_index, next_slot, has_failed;
  GError **error; /* for the first step that fails */
} Loop;

static void take_steps(void *data) {
  Loop *loop = data;
  unsigned slot = g_atomic_int_add(&loop->next_slot, 1);
  while (!g_atomic_int_get(&loop->has_failed)) {
    unsigned index = g_atomic_int_add(&loop->next_index, 1);
    g_autoptr(GError) error = NULL;
    if (index >= loop->count) break;
    if (!loop->step(loop->data, index, slot, &error) && !g_atomic_int_add(&loop->has_failed, 1))
      g_propagate_error(loop->error, g_steal_pointer(&error));
  }
}

bool parallel_for(unsigned count, unsigned jobs, Step step, void *data, GError **error) {
  Loop loop = {count, step, data, .error = error};
  Workers *workers = workers_create(MIN(jobs, count));
  for (unsigned i = 0; i < MIN(jobs, count); i++) workers_add(workers, take_steps, &loop);
  workers_finish(workers);
  return !loop.has_failed;
}
