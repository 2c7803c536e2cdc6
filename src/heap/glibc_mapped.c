/* Memory that no record leads to: blocks that are mapped by themselves, and the pieces of a main
 * arena that could not move the break. Counters say how much of each there is to find. */
#include "glibc.h"
#include "state.h"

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
  GArray *found; /* Region, by address */
  Amount mapped; /* of those */
  uint64_t pieces_left;
} Search;

static bool is_all(const Glibc *glibc, Amount mapped) {
  return glibc->has_counters && mapped.count == glibc->mapped.count &&
         glibc->mapped.bytes - mapped.bytes < SMALLEST_PAGE;
}

static Amount add_mapping(Amount amount, const Region *region) {
  return (Amount){amount.count + 1, amount.bytes + region->range.end - region->range.start};
}

/* These return the end of what they have found, or 0. */

static uint64_t add_piece(Search *search, uint64_t start) {
  uint64_t end = piece_end(search->glibc, start);
  if (!end || end - start > search->pieces_left ||
      !glibc_add_arena_region(search->glibc, 0, (Range){start, end}, start))
    return 0;
  search->pieces_left -= end - start;
  return end;
}

static uint64_t try_page(Search *search, uint64_t page) {
  Glibc *glibc = search->glibc;
  Region region;
  if (!glibc_read_mapping(glibc, page, &region))
    return search->pieces_left && !process_word_or_zero(glibc->process, page)
               ? add_piece(search, page)
               : 0;
  if (glibc->has_counters && region.range.end - page > glibc->mapped.bytes) return 0;
  g_array_append_val(search->found, region);
  search->mapped = add_mapping(search->mapped, &region);
  return region.range.end;
}

/* The kernel joins neighbouring mappings, so one may start at any page of a segment. */
typedef enum { TRY_SEGMENT_STARTS, TRY_OTHER_PAGES, TRY_INSIDE_BLOCKS } Thoroughness;

/* True once all are found. */
static bool search_segments(Search *search, Thoroughness thoroughness) {
  const Glibc *glibc = search->glibc;
  const Core *core = glibc->process->core;
  search->mapped = (Amount){0};
  g_array_set_size(search->found, 0);
  for (uint64_t at = 0; search->pieces_left || !is_all(glibc, search->mapped);) {
    const Segment *segment = core_segment_from(core, at);
    if (!segment) return false;
    at = MAX(at, segment->range.start);
    const Region *known = glibc_region_at(glibc, at);
    bool may_hold = !known && segment->flags & PF_W && !ranges_find(core->mappings, at) &&
                    core_view(core, at, 1).size;
    uint64_t end = known ? known->range.end : may_hold ? try_page(search, at) : 0;
    if (may_hold && thoroughness >= (end ? TRY_INSIDE_BLOCKS : TRY_OTHER_PAGES))
      end = at + SMALLEST_PAGE;
    if (!end) end = segment->range.end;
    if (end <= at) return false;
    at = end;
  }
  return true;
}

static bool overlap(Range first, Range second) {
  return first.start < second.end && second.start < first.end;
}

/* The set of those starts of blocks that a word of writable memory has. The caller frees it. */
static GHashTable *find_held(const Search *search) {
  const Core *core = search->glibc->process->core;
  GHashTable *held = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
  bool offsets[SMALLEST_PAGE] = {0};
  FOR_EACH_ELEMENT (const Region, region, search->found) {
    g_hash_table_add(starts, (void *)region->blocks.start);
    offsets[region->blocks.start % SMALLEST_PAGE] = true;
  }
  for (const Segment *segment = NULL; (segment = segment_after(core, segment));) {
    Bytes bytes = core_view(core, segment->range.start, segment->range.end - segment->range.start);
    uint64_t size = search->glibc->word;
    for (size_t at = 0; segment->flags & PF_W && at + size <= bytes.size; at += size) {
      uint64_t word = word_at(bytes, at);
      if (word && offsets[word % SMALLEST_PAGE] && g_hash_table_contains(starts, (void *)word))
        g_hash_table_add(held, (void *)word);
    }
  }
  return held;
}

/* Puts first the blocks that something points to, and returns their number. Of the others, only
 * those stay that overlap none of these. */
static guint put_held_first(Search *search) {
  g_autoptr(GHashTable) held = find_held(search);
  g_autoptr(GArray) all = g_array_copy(search->found);
  g_array_set_size(search->found, 0);
  FOR_EACH_ELEMENT (const Region, region, all)
    if (g_hash_table_contains(held, (void *)region->blocks.start))
      g_array_append_val(search->found, *region);
  guint count = search->found->len;
  guint next = 0;
  FOR_EACH_ELEMENT (const Region, region, all) {
    const Region *sure = (const void *)search->found->data;
    while (next < count && sure[next].range.end <= region->range.start) next++;
    if (next == count || !overlap(sure[next].range, region->range))
      g_array_append_val(search->found, *region);
  }
  return count;
}

/* Keeps those from `first` on that make `sum` what the counters say, and do not overlap. */
static bool choose(Search *search, guint first, Amount sum, Range last, unsigned *tries_left) {
  const Glibc *glibc = search->glibc;
  if (is_all(glibc, sum)) return g_array_set_size(search->found, first);
  if (sum.count >= glibc->mapped.count || sum.bytes > glibc->mapped.bytes || !*tries_left ||
      sum.count + search->found->len - first < glibc->mapped.count)
    return false;
  --*tries_left;
  Region region = g_array_index(search->found, Region, first);
  if (!overlap(region.range, last) &&
      choose(search, first + 1, add_mapping(sum, &region), region.range, tries_left))
    return true;
  return choose(search, first + 1, sum, last, tries_left) &&
         g_array_remove_index(search->found, first);
}

/* All before `first` are kept. */
static bool choose_from(Search *search, guint first) {
  enum { MOST_CHOSEN_FROM = 4096, MOST_TRIES = 1 << 22 };
  Amount sum = {0};
  for (guint i = 0; i < first; i++)
    sum = add_mapping(sum, &g_array_index(search->found, Region, i));
  return search->found->len - first <= MOST_CHOSEN_FROM &&
         choose(search, first, sum, (Range){0}, &(unsigned){MOST_TRIES});
}

/* Other data may look like a header by chance, but then nothing points to its block. */
static void find_all(Search *search) {
  const Glibc *glibc = search->glibc;
  if (search_segments(search, TRY_SEGMENT_STARTS) || glibc->is_salvaged ||
      search_segments(search, TRY_OTHER_PAGES) || !glibc->has_counters)
    return;
  bool is_too_much =
      search->mapped.count > glibc->mapped.count || search->mapped.bytes > glibc->mapped.bytes;
  if (search_segments(search, TRY_INSIDE_BLOCKS)) return;
  /* Too few are the usual sign of a cut core, or of a thread in malloc. */
  if (search->found->len >= glibc->mapped.count) {
    guint held = put_held_first(search);
    if (choose_from(search, held) || choose_from(search, 0)) return;
    g_array_set_size(search->found, held);
    if (is_too_much) return;
  }
  search_segments(search, is_too_much ? TRY_SEGMENT_STARTS : TRY_OTHER_PAGES);
}

void glibc_find_mappings(Glibc *glibc) {
  const Arena *main = glibc_arena(glibc, 0);
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Region));
  Search search = {glibc, found, .pieces_left = main->is_scattered ? main->size : 0};
  if (search.pieces_left && glibc->break_start) add_piece(&search, glibc->break_start);
  find_all(&search);
  Amount added = {0};
  FOR_EACH_ELEMENT (const Region, region, found)
    if (heap_add_region(glibc->heap, *region)) added = add_mapping(added, region);
  if (search.pieces_left) heap_add_doubt(glibc->heap, "part of an arena's memory was not found");
  /* In 2.43, which has no fast bins, each realloc adds a few bytes too many to the counter. */
  bool has_drifted = glibc->has_counters && !glibc->fast_bin_count &&
                     added.count == glibc->mapped.count && added.bytes < glibc->mapped.bytes;
  if (glibc->is_salvaged || is_all(glibc, added) || has_drifted) return;
  if (glibc->has_counters)
    heap_add_doubt(glibc->heap,
                   "malloc counts %" G_GUINT64_FORMAT " mapped blocks of %" G_GUINT64_FORMAT
                   " bytes, and %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " bytes were found",
                   glibc->mapped.count, glibc->mapped.bytes, added.count, added.bytes);
  else
    heap_add_doubt(glibc->heap, "malloc's count of mapped blocks was not found");
}

bool glibc_may_have_unmapped(void *state, uint64_t pointer) {
  const Glibc *glibc = state;
  uint64_t page = pointer & -(uint64_t)SMALLEST_PAGE;
  /* The kernel places each new mapping next to the others. */
  const Segment *above = core_segment_from(glibc->process->core, page);
  return pointer == glibc_align(glibc, page) + 2 * glibc->word && above &&
         above->range.start > page && glibc->most_mapped > glibc->mapped.bytes &&
         above->range.start - page <= 2 * glibc->most_mapped + HUGE_PAGE;
}
