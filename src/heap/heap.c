/* Opens the allocators, and keeps what they report. */
#include "state.h"

Heap *heap_open(HeapInputs inputs) {
  Heap *heap = g_new(Heap, 1);
  *heap = (Heap){
      .inputs = inputs,
      .process = inspector_process(inputs.inspector),
      .allocators = g_array_new(FALSE, FALSE, sizeof(OpenAllocator)),
      .regions = g_ptr_array_new_with_free_func((GDestroyNotify)region_destroy),
      .outer = g_array_new(FALSE, FALSE, sizeof(RegionEntry)),
      .nested = g_array_new(FALSE, FALSE, sizeof(RegionEntry)),
      .records = g_array_new(FALSE, FALSE, sizeof(Range)),
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .damage = g_array_new(FALSE, FALSE, sizeof(Damage)),
      .doubts = g_ptr_array_new_with_free_func(g_free),
  };
  for (const Allocator *const *known = known_allocators; *known && !heap->refusal; known++) {
    guint first = heap->regions->len;
    heap->current = (OpenAllocator){*known, NULL};
    OpenAllocator opened = {*known, (*known)->open(heap, &heap->inputs)};
    for (guint i = first; i < heap->regions->len; i++)
      ((Region *)heap->regions->pdata[i])->state = opened.state;
    if (!opened.state) continue;
    g_array_append_val(heap->allocators, opened);
    if (!heap->name && !(*known)->is_nested) heap->name = (*known)->name;
  }
  if (!heap->name) heap_decline(heap, NULL, "no allocator that can be read was found");
  return heap;
}

void heap_close(Heap *heap) {
  FOR_EACH_ELEMENT (const OpenAllocator, opened, heap->allocators)
    if (opened->allocator->close) opened->allocator->close(opened->state);
  g_array_unref(heap->allocators);
  g_ptr_array_unref(heap->regions);
  g_array_unref(heap->outer);
  g_array_unref(heap->nested);
  g_array_unref(heap->records);
  g_clear_pointer(&heap->areas, g_array_unref);
  g_array_unref(heap->damage);
  g_ptr_array_unref(heap->doubts);
  g_free(heap->refusal);
  g_free(heap);
}

const char *heap_allocator_name(const Heap *heap) { return heap->name; }
const char *heap_refusal(const Heap *heap) { return heap->refusal; }

void heap_decline(Heap *heap, const char *name, const char *format, ...) {
  if (heap->refusal) return;
  va_list arguments;
  va_start(arguments, format);
  heap->refusal = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  heap->name = name;
}

Region *heap_add_region(Heap *heap, Region region) {
  GArray *table = heap->current.allocator->is_nested ? heap->nested : heap->outer;
  guint index = ranges_after(table, region.range.end - 1);
  if (index && g_array_index(table, RegionEntry, index - 1).range.end > region.range.start)
    return NULL;
  region.allocator = heap->current.allocator;
  region.state = heap->current.state;
  region.index = heap->regions->len;
  region.core = heap->process->core;
  Region *added = region_create(region);
  if (!added) return NULL;
  g_array_insert_vals(table, index, &(RegionEntry){region.range, added}, 1);
  heap->span =
      (Range){heap->regions->len ? MIN(heap->span.start, region.range.start) : region.range.start,
              MAX(heap->span.end, region.range.end)};
  g_ptr_array_add(heap->regions, added);
  return added;
}

/* Every pointer in the heap may come here, so the search has no branch to mispredict. */
static Region *find_region(const GArray *table, uint64_t address) {
  const RegionEntry *entry = (const void *)table->data;
  for (guint count = table->len; count > 1; count -= count / 2)
    entry += entry[count / 2].range.start <= address ? count / 2 : 0;
  return table->len && range_contains(entry->range, address) ? entry->region : NULL;
}

Region *heap_region_at(const Heap *heap, uint64_t address) {
  Region *region = find_region(heap->nested, address);
  return region ? region : find_region(heap->outer, address);
}

void heap_add_records(Heap *heap, Range range) { g_array_append_val(heap->records, range); }

void heap_add_damage(Heap *heap, DamageKind kind, uint64_t block) {
  pthread_mutex_lock(&heap->lock);
  g_array_append_vals(heap->damage, &(Damage){kind, block}, 1);
  pthread_mutex_unlock(&heap->lock);
}

void heap_add_doubt(Heap *heap, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *doubt = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  pthread_mutex_lock(&heap->lock);
  if (!g_ptr_array_find_with_equal_func(heap->doubts, doubt, g_str_equal, NULL))
    g_ptr_array_add(heap->doubts, g_steal_pointer(&doubt));
  pthread_mutex_unlock(&heap->lock);
}

void heap_note_missing(Heap *heap, uint64_t address) {
  uint8_t byte = 0;
  heap_add_doubt(heap, "part of the heap is missing, since %s",
                 missing_memory_reason(process_read(heap->process, address, &byte, 1)));
}

const char *missing_memory_reason(Absence absence) {
  if (absence == ABSENT_LEFT_OUT) return "the core was shrunk";
  return absence == ABSENT_TRUNCATED ? "the core is cut short" : "it was left out of the core";
}
