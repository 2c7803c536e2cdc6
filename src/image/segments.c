/* Reads a core's segments from its source, and records which pages were asked for. */
#include "core_private.h"

static void record(CoreMemory *memory, uint64_t address, uint64_t size) {
  pthread_mutex_lock(&memory->recording_lock);
  for (uint64_t page = address / RECORDED_PAGE_SIZE;
       page <= (address + size - 1) / RECORDED_PAGE_SIZE; page++)
    g_hash_table_add(memory->recorded, GSIZE_TO_POINTER(page));
  pthread_mutex_unlock(&memory->recording_lock);
}

void core_start_recording(Core *core) {
  if (!core->memory->recorded) core->memory->recorded = g_hash_table_new(NULL, NULL);
}

GArray *core_recorded_pages(const Core *core) {
  pthread_mutex_lock(&core->memory->recording_lock);
  g_autoptr(GList) numbers = g_hash_table_get_keys(core->memory->recorded);
  pthread_mutex_unlock(&core->memory->recording_lock);
  GArray *pages = g_array_new(FALSE, FALSE, sizeof(Range));
  for (const GList *number = numbers; number; number = number->next) {
    uint64_t start = GPOINTER_TO_SIZE(number->data) * RECORDED_PAGE_SIZE;
    g_array_append_vals(pages, &(Range){start, start + RECORDED_PAGE_SIZE}, 1);
  }
  ranges_sort(pages);
  return pages;
}

Bytes segment_view(const Core *core, const StoredSegment *stored, uint64_t address, uint64_t size) {
  const CoreSource *source = &core->memory->source;
  size = MIN(size, segment_held(stored, address));
  const uint8_t *data =
      size ? source->fetch(source->state, stored->offset + (address - stored->segment.range.start),
                           address, size)
           : NULL;
  if (data && core->memory->recorded) record(core->memory, address, size);
  return (Bytes){data, data ? size : 0, core->arch->platform};
}

Bytes core_view(const Core *core, uint64_t address, uint64_t size) {
  return segment_view(core, stored_segment_at(core, address), address, size);
}

const Segment *core_segment_at(const Core *core, uint64_t address) {
  return (const Segment *)stored_segment_at(core, address);
}

bool core_holds(const Core *core, uint64_t address) {
  return segment_held(stored_segment_at(core, address), address);
}
