/* A core that is cut short has lost libc's data, which comes after the heaps. These are then known
 * by their first words, and each gets an arena of its own, with no lists. */
#include "glibc.h"

/* The top chunk reaches the end. Returns 0 if the chunks do not lead there. */
static uint64_t find_top(const Glibc *glibc, uint64_t chunk, uint64_t end) {
  for (uint64_t size = 0;; chunk += size) {
    size = chunk_size(process_word_or_zero(glibc->process, chunk + glibc->word));
    if (size < glibc->smallest || size > end - chunk) return 0;
    if (size == end - chunk) return chunk;
  }
}

static void add_heap(Glibc *glibc, guint index, Range range, uint64_t first) {
  first = glibc_align(glibc, first);
  if (index == glibc->arenas->len) g_array_set_size(glibc->arenas, index + 1);
  g_array_index(glibc->arenas, Arena, index) = (Arena){.top = find_top(glibc, first, range.end)};
  glibc_add_arena_region(glibc, index, range, first);
}

static void try_thread_heap(Glibc *glibc, Range segment) {
  uint64_t largest = glibc->word == 4 ? 1 << 20 : 64 << 20;
  uint64_t words[3]; /* its arena, the heap before it and its size */
  if (segment.start % largest || process_read_words(glibc->process, segment.start, words, 3))
    return;
  uint64_t header_size = words[0] % largest;
  if (header_size < 4 * glibc->word || header_size > 6 * glibc->word || words[1] % largest ||
      words[2] % SMALLEST_PAGE || words[2] > segment.end - segment.start)
    return;
  uint64_t first = words[1] ? segment.start + header_size : glibc_arena_end(glibc, words[0]);
  if (first)
    add_heap(glibc, glibc->arenas->len, (Range){segment.start, segment.start + words[2]}, first);
}

/* The break starts at the first anonymous memory after the program. */
static void try_main_heap(Glibc *glibc) {
  const Process *process = glibc->process;
  const Module *program = process->executable;
  const Segment *segment =
      program ? core_segment_from(process->core, program->range.end + SMALLEST_PAGE) : NULL;
  uint64_t words[2];
  if (segment && segment->flags & PF_W && segment->range.start >= program->range.end &&
      segment->range.start - program->range.end < (uint64_t)2 << 30 &&
      !process_read_words(process, segment->range.start, words, 2) && !words[0] &&
      (words[1] & CHUNK_FLAGS) == PREVIOUS_IN_USE)
    add_heap(glibc, 0, segment->range, segment->range.start);
}

void glibc_salvage_heaps(Glibc *glibc) {
  const Core *core = glibc->process->core;
  glibc->is_salvaged = glibc->lacks_lists = true;
  glibc->alignment = 2 * glibc->word;
  glibc->smallest = 4 * glibc->word;
  g_array_set_size(glibc->arenas, 1);
  try_main_heap(glibc);
  for (const Segment *segment = core_segment_from(core, 0); segment;
       segment = core_segment_from(core, segment->range.end))
    try_thread_heap(glibc, segment->range);
}
