#include "parallel.h"

typedef struct {
  unsigned count;
  Step step;
  void *data;
  int next_index, next_slot, has_failed;
} Loop;

/* Returns its error. */
static void *take_steps(void *data) {
  Loop *loop = data;
  unsigned slot = g_atomic_int_add(&loop->next_slot, 1);
  GError *error = NULL;
  while (!g_atomic_int_get(&loop->has_failed)) {
    unsigned index = g_atomic_int_add(&loop->next_index, 1);
    if (index >= loop->count) break;
    if (!loop->step(loop->data, index, slot, &error)) g_atomic_int_set(&loop->has_failed, 1);
  }
  return error;
}

bool parallel_for(unsigned count, unsigned jobs, Step step, void *data, GError **error) {
  Loop loop = {count, step, data, 0, 0, 0};
  g_autoptr(GPtrArray) threads = g_ptr_array_new();
  while (threads->len < MIN(jobs, count))
    g_ptr_array_add(threads, g_thread_new("bisect", take_steps, &loop));
  GError *first = NULL;
  for (guint i = 0; i < threads->len; i++) {
    g_autoptr(GError) own = g_thread_join(threads->pdata[i]);
    if (!first) first = g_steal_pointer(&own);
  }
  if (first) g_propagate_error(error, first);
  return !loop.has_failed;
}
