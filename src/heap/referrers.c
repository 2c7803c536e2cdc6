/* The words of the heap that point to one thing. */
#include "coreinspect/heap/reach.h"
#include "state.h"

typedef struct {
  Range target;
  guint most;
  GArray *found;
} Collector;

static void collect(void *worker, Region *region, Range block) {
  Collector *collector = worker;
  Bytes bytes = region_view(region, block.start, block.end - block.start);
  size_t word = bytes.platform.word_size;
  for (size_t at = 0; at + word <= bytes.size && collector->found->len < collector->most;
       at += word)
    if (range_contains(collector->target, word_at(bytes, at)))
      g_array_append_vals(collector->found,
                          &(Referrer){{block, BLOCK_USED, region->allocator}, block.start + at}, 1);
}

GArray *heap_find_referrers(Heap *heap, Range target, guint most) {
  heap_walk(heap);
  unsigned count = heap_worker_count(heap);
  g_autofree Collector *collectors = g_new(Collector, count);
  for (unsigned i = 0; i < count; i++)
    collectors[i] = (Collector){target, most, g_array_new(FALSE, FALSE, sizeof(Referrer))};
  heap_visit_blocks(heap, false, collect, collectors, sizeof *collectors);
  GArray *all = g_array_new(FALSE, FALSE, sizeof(Referrer));
  for (unsigned i = 0; i < count; i++) {
    g_array_append_vals(all, collectors[i].found->data, collectors[i].found->len);
    g_array_unref(collectors[i].found);
  }
  ranges_sort(all);
  return g_array_set_size(all, MIN(all->len, most));
}
