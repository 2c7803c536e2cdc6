/* Reads a core's segments from its source, and records what was asked for. */
#include <gelf.h>

#include "core_private.h"

enum { BLOCK = RECORDED_BLOCK_SIZE, BLOCKS_IN_PAGE = RECORDED_PAGE_SIZE / BLOCK };

/* Each run of blocks takes a row of the segment table. */
static uint64_t size_of_blocks(unsigned blocks) {
  return (uint64_t)__builtin_popcount(blocks) * BLOCK +
         __builtin_popcount(blocks & ~(blocks << 1)) * sizeof(GElf_Phdr);
}

static void record(CoreMemory *memory, uint64_t address, uint64_t size) {
  uint64_t last = (address + size - 1) / BLOCK;
  pthread_mutex_lock(&memory->recording_lock);
  for (uint64_t block = address / BLOCK; block <= last;) {
    void *page = GSIZE_TO_POINTER(block / BLOCKS_IN_PAGE);
    unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(memory->recorded, page));
    unsigned blocks = before;
    do blocks |= 1U << block % BLOCKS_IN_PAGE;
    while (++block <= last && block % BLOCKS_IN_PAGE);
    if (blocks == before) continue;
    g_hash_table_insert(memory->recorded, page, GUINT_TO_POINTER(blocks));
    memory->recorded_size += size_of_blocks(blocks) - size_of_blocks(before);
  }
  pthread_mutex_unlock(&memory->recording_lock);
}

void core_start_recording(Core *core) {
  g_clear_pointer(&core->memory->recorded, g_hash_table_unref);
  core->memory->recorded = g_hash_table_new(NULL, NULL);
  core->memory->recorded_size = 0;
}

bool core_is_recording(const Core *core) { return core->memory->recorded; }

uint64_t core_recorded_size(const Core *core) { return core->memory->recorded_size; }

GArray *core_recorded_ranges(const Core *core) {
  g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(Range));
  GHashTableIter pages;
  g_hash_table_iter_init(&pages, core->memory->recorded);
  for (void *page, *bits; g_hash_table_iter_next(&pages, &page, &bits);) {
    for (unsigned i = 0; i < BLOCKS_IN_PAGE; i++) {
      uint64_t start = (GPOINTER_TO_SIZE(page) * BLOCKS_IN_PAGE + i) * BLOCK;
      if (GPOINTER_TO_UINT(bits) >> i & 1)
        g_array_append_vals(blocks, &(Range){start, start + BLOCK}, 1);
    }
  }
  ranges_sort(blocks);
  GArray *runs = g_array_new(FALSE, FALSE, sizeof(Range));
  Range *last = NULL;
  FOR_EACH_ELEMENT (const Range, block, blocks) {
    if (last && last->end == block->start)
      last->end = block->end;
    else
      last = &g_array_index(g_array_append_vals(runs, block, 1), Range, runs->len - 1);
  }
  return runs;
}

Bytes segment_view(const Core *core, const StoredSegment *stored, uint64_t address, uint64_t size) {
  const CoreSource *source = &core->memory->source;
  size = MIN(size, segment_held(stored, address));
  if (size && core->is_shrunk) {
    stored = ranges_find(core->memory->pieces, address);
    if (!stored) core_note_missed(core);
    size = MIN(size, segment_held(stored, address));
  }
  const uint8_t *data =
      size ? source->fetch(source->state, stored->offset + (address - stored->segment.range.start),
                           address, size)
           : NULL;
  if (data && core->memory->recorded) record(core->memory, address, size);
  return (Bytes){data, data ? size : 0, core->arch->platform};
}

Absence segment_absence(const Core *core, uint64_t address) {
  if (!core->is_shrunk) return ABSENT_NOT_DUMPED;
  return ranges_find(core->memory->pieces, address) ? ABSENT_TRUNCATED : ABSENT_LEFT_OUT;
}

void core_note_missed(const Core *core) { g_atomic_int_set(&core->memory->has_missed, TRUE); }

bool core_has_missed(const Core *core) { return g_atomic_int_get(&core->memory->has_missed); }

Bytes core_view(const Core *core, uint64_t address, uint64_t size) {
  /* Unwinding reads one stack many times over, and there is a segment for each of thousands. */
  static _Thread_local guint last;
  return segment_view(core, ranges_find_again(core->memory->segments, address, &last), address,
                      size);
}

const Segment *core_segment_at(const Core *core, uint64_t address) {
  return (const Segment *)stored_segment_at(core, address);
}

const Segment *core_segment_from(const Core *core, uint64_t address) {
  GArray *segments = core->memory->segments;
  const Segment *segment = core_segment_at(core, address);
  guint next = ranges_after(segments, address);
  return segment || next == segments->len ? segment
                                          : &g_array_index(segments, StoredSegment, next).segment;
}

bool core_holds(const Core *core, uint64_t address) {
  return segment_held(stored_segment_at(core, address), address);
}
