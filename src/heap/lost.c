/* A collector frees the objects that only its list leads to, unless one counts a reference that
 * none of them holds. That reference is lost, and the object stays for good. */
#include "state.h"

static void list_block(void *list, Region *region G_GNUC_UNUSED, Range block) {
  g_array_append_val(*(GArray **)list, block);
}

/* Range, for each. */
static GArray *list_unreached(const Heap *heap) {
  unsigned count = heap_worker_count(heap);
  g_autofree GArray **lists = g_new(GArray *, count);
  for (unsigned i = 0; i < count; i++) lists[i] = g_array_new(FALSE, FALSE, sizeof(Range));
  heap_visit_blocks(heap, true, list_block, (void *)lists, sizeof(GArray *));
  for (unsigned i = 1; i < count; i++) {
    g_array_append_vals(lists[0], lists[i]->data, lists[i]->len);
    g_array_unref(lists[i]);
  }
  return lists[0];
}

GArray *heap_find_lost(const Heap *heap, const OpenAllocator *collector) {
  g_autoptr(GArray) blocks = list_unreached(heap);
  /* By each object's address, how many of its references have not been seen. */
  g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (const Range, block, blocks) {
    const Region *region = heap_region_at(heap, block->start);
    size_t headers = collector->allocator->weak_bytes(collector->state, region, *block);
    uint64_t object = block->start + headers;
    uint64_t count = headers ? collector->allocator->references(collector->state, object) : 0;
    if (count) g_hash_table_insert(missing, (void *)object, (void *)count);
  }
  FOR_EACH_ELEMENT (const Range, block, blocks) {
    Bytes bytes = core_view(heap->process->core, block->start, block->end - block->start);
    for (Cursor words = cursor_over(bytes); words.left && g_hash_table_size(missing);) {
      void *object = (void *)(cursor_word(&words) & -heap->process->word_size);
      uint64_t count = (uint64_t)g_hash_table_lookup(missing, object);
      if (count == 1) g_hash_table_remove(missing, object);
      if (count > 1) g_hash_table_insert(missing, object, (void *)(count - 1));
    }
  }
  GArray *lost = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  GHashTableIter objects;
  g_hash_table_iter_init(&objects, missing);
  for (void *object; g_hash_table_iter_next(&objects, &object, NULL);)
    g_array_append_vals(lost, &(uint64_t){(uint64_t)object}, 1);
  return lost;
}
