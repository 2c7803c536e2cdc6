/* Memory that no record leads to: blocks that are mapped by themselves, and the pieces of a main
 * arena that could not move the break. Counters say how much of each there is to find. */
#include "glibc.h"

/* The first word of a mapped chunk is its distance from the mapping's start. Returns its end, or 0.
 * From 2.43 that leaves room for a header, as with any other chunk. */
static uint64_t mapped_chunk_end(const Glibc *glibc, uint64_t page, uint64_t chunk) {
  enum { HUGE_PAGES = 1 };
  uint64_t words[2];
  if (process_read_words(glibc->process, chunk, words, 2) ||
      (words[0] & ~(uint64_t)HUGE_PAGES) != chunk - page || (words[1] & CHUNK_FLAGS) != IS_MAPPED)
    return 0;
  uint64_t end = chunk + chunk_size(words[1]);
  uint64_t room = -end % SMALLEST_PAGE;
  return end > chunk && (!room || room == 2 * glibc->word) ? end : 0;
}

/* memalign leaves the first header as it was, and writes another. realloc may then move them by
 * whole pages. */
static uint64_t find_aligned_chunk(const Glibc *glibc, uint64_t page, uint64_t end) {
  enum { MOVED_PAGES = 16 };
  uint64_t header_size = 2 * glibc->word;
  /* What it skips is zeros, or the byte of MALLOC_PERTURB_. Other pages are not read for nothing.
   */
  uint64_t skipped = process_uint_or_zero(glibc->process, page + SMALLEST_PAGE / 2, 4);
  if (skipped != (skipped & 0xff) * 0x01010101) end = MIN(end, page + SMALLEST_PAGE);
  for (uint64_t step = 2 * glibc->alignment; step && step < end - page; step *= 2) {
    uint64_t chunk = ((page + header_size + step - 1) & -step) - header_size;
    for (unsigned i = 0; i < (step == SMALLEST_PAGE ? MOVED_PAGES : 2); i++, chunk += step)
      if (chunk < end && mapped_chunk_end(glibc, page, chunk)) return chunk;
  }
  return 0;
}

bool glibc_read_mapping(const Glibc *glibc, uint64_t page, Region *region) {
  uint64_t chunk = glibc_align(glibc, page);
  uint64_t end = mapped_chunk_end(glibc, page, chunk);
  uint64_t aligned = end ? find_aligned_chunk(glibc, page, end) : 0;
  if (aligned) end = mapped_chunk_end(glibc, page, chunk = aligned);
  uint64_t room = -end % SMALLEST_PAGE;
  *region =
      (Region){{page, end + room}, {chunk + 2 * glibc->word, end + room / 2}, .data = NO_ARENA};
  return range_is_mapped(glibc->process->core, region->range);
}

/* A piece ends with the top chunk, or at a page with two tiny ones. Returns 0 if this is none. */
static uint64_t piece_end(const Glibc *glibc, uint64_t start) {
  uint64_t fence = 2 * glibc->word;
  for (uint64_t chunk = glibc_align(glibc, start);;) {
    uint64_t header = process_word_or_zero(glibc->process, chunk + glibc->word);
    uint64_t next = chunk + chunk_size(header);
    if (next <= chunk || header & (IS_MAPPED | IS_OF_THREAD)) return 0;
    if (chunk == glibc_arena(glibc, 0)->top || (next - chunk == fence && next % SMALLEST_PAGE == 0))
      return next % SMALLEST_PAGE ? 0 : next;
    chunk = next;
  }
}

typedef struct {
  Glibc *glibc;
  Amount mapped;
  uint64_t pieces_left;
} Search;

/* In 2.43, which has no fast bins, realloc adds a few bytes too many to the counter. */
static bool has_all_mapped(const Search *search) {
  const Glibc *glibc = search->glibc;
  return glibc->has_counters && search->mapped.count == glibc->mapped.count &&
         (search->mapped.bytes == glibc->mapped.bytes || !glibc->fast_bin_count);
}

static bool is_done(const Search *search) { return !search->pieces_left && has_all_mapped(search); }

/* These return the end of what they have added, or 0. */

static uint64_t add_piece(Search *search, uint64_t start) {
  uint64_t end = piece_end(search->glibc, start);
  if (!end || end - start > search->pieces_left ||
      !glibc_add_arena_region(search->glibc, 0, (Range){start, end}, start))
    return 0;
  search->pieces_left -= end - start;
  return end;
}

static uint64_t add_any(Search *search, uint64_t page) {
  Glibc *glibc = search->glibc;
  Region region;
  if (!glibc_read_mapping(glibc, page, &region))
    return search->pieces_left && !process_word_or_zero(glibc->process, page)
               ? add_piece(search, page)
               : 0;
  /* Other data may look like a header by chance. */
  if ((glibc->has_counters &&
       region.range.end - page > glibc->mapped.bytes - search->mapped.bytes) ||
      !heap_add_region(glibc->heap, region))
    return 0;
  search->mapped.count++;
  search->mapped.bytes += region.range.end - page;
  return region.range.end;
}

/* The kernel joins neighbouring mappings, so one may start at any page of a segment. */
static void search_segments(Search *search, bool tries_all_pages) {
  const Glibc *glibc = search->glibc;
  const Core *core = glibc->process->core;
  uint64_t at = 0;
  for (const Segment *segment; !is_done(search) && (segment = core_segment_from(core, at));) {
    at = MAX(at, segment->range.start);
    const Region *known = heap_region_at(glibc->heap, at);
    uint64_t end = known && known->state == glibc ? known->range.end : 0;
    bool may_hold =
        segment->flags & PF_W && !ranges_find(core->mappings, at) && core_holds(core, at);
    if (!end && may_hold) end = add_any(search, at);
    if (!end) end = may_hold && tries_all_pages ? at + SMALLEST_PAGE : segment->range.end;
    if (end <= at) break;
    at = end;
  }
}

void glibc_find_mappings(Glibc *glibc) {
  const Arena *main = glibc_arena(glibc, 0);
  Search search = {glibc, .pieces_left = main->is_scattered ? main->size : 0};
  if (search.pieces_left && glibc->break_start) add_piece(&search, glibc->break_start);
  search_segments(&search, false);
  if (glibc->is_salvaged) return;
  search_segments(&search, true);
  if (search.pieces_left) heap_add_doubt(glibc->heap, "part of an arena's memory was not found");
  if (!glibc->has_counters)
    heap_add_doubt(glibc->heap, "malloc's count of mapped blocks was not found");
  else if (!has_all_mapped(&search))
    heap_add_doubt(glibc->heap,
                   "malloc counts %" G_GUINT64_FORMAT " mapped blocks of %" G_GUINT64_FORMAT
                   " bytes, and %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " bytes were found",
                   glibc->mapped.count, glibc->mapped.bytes, search.mapped.count,
                   search.mapped.bytes);
}
