/* Finds the arenas, and the memory that each one has. */
#include "glibc.h"

enum { MOST_ARENAS = 1 << 14, BIN_MAP_SIZE = 16, FAST_BINS = 10, NOT_CONTIGUOUS = 2 };
enum { DEFAULT_LIMIT = 65536 };

/* An arena has a lock and flags, until 2.42 the fast bins, then the top chunk, a word, the bins, a
 * map of those, and the next arena. */
static uint64_t bins_to_next(const Glibc *glibc) {
  return 2 * glibc->word * BIN_COUNT + BIN_MAP_SIZE;
}

static uint64_t furthest_bins(const Glibc *glibc) { return 16 + (FAST_BINS + 2) * glibc->word; }

static bool is_bins_offset(const Glibc *glibc, uint64_t offset) {
  return offset == 8 + 2 * glibc->word ||
         (offset >= furthest_bins(glibc) - 8 && offset <= furthest_bins(glibc));
}

static bool read_arena(const Glibc *glibc, uint64_t address, uint64_t bins_offset, Arena *arena,
                       uint64_t *next) {
  const Process *process = glibc->process;
  uint64_t tail = address + bins_offset + bins_to_next(glibc);
  uint64_t words[4]; /* the next, the next unused, from 2.23 a count of threads, and its size */
  *arena = (Arena){.bins = address + bins_offset};
  if (process_read_words(process, tail, words, G_N_ELEMENTS(words)) ||
      process_read_word(process, arena->bins - 2 * glibc->word, &arena->top))
    return false;
  bool counts_threads = words[2] < 8 * SMALLEST_PAGE && (!words[2] || words[2] % SMALLEST_PAGE);
  arena->record = (Range){address, tail + (4 + counts_threads) * glibc->word};
  arena->size = words[2 + counts_threads];
  arena->is_locked = process_uint_or_zero(process, address, 4);
  arena->is_scattered = process_uint_or_zero(process, address + 4, 4) & NOT_CONTIGUOUS;
  *next = words[0];
  return true;
}

/* An empty bin links to itself, as if it were a chunk. The last bin is never used, and what
 * follows it is no bin, empty or not. */
static bool ends_bins(const Glibc *glibc, uint64_t bins) {
  uint64_t last = bins + 2 * glibc->word * (BIN_COUNT - 1);
  uint64_t links[3];
  return !process_read_words(glibc->process, last, links, G_N_ELEMENTS(links)) &&
         links[0] == last - 2 * glibc->word && links[1] == links[0] && links[2] != last &&
         process_word_or_zero(glibc->process, links[2] + 3 * glibc->word) != last;
}

static uint64_t find_bins_offset(const Glibc *glibc, uint64_t arena) {
  for (uint64_t offset = 0; offset <= furthest_bins(glibc); offset += glibc->word)
    if (is_bins_offset(glibc, offset) && ends_bins(glibc, arena + offset)) return offset;
  return 0;
}

uint64_t glibc_arena_end(const Glibc *glibc, uint64_t address) {
  Arena arena;
  uint64_t offset = find_bins_offset(glibc, address);
  return offset && read_arena(glibc, address, offset, &arena, &(uint64_t){0}) ? arena.record.end
                                                                              : 0;
}

/* Until the first call, the main arena is zeros but for a link to itself. */
static bool is_unused_arena(const Glibc *glibc, Bytes data, size_t at, uint64_t distance) {
  return distance <= at && is_bins_offset(glibc, distance - bins_to_next(glibc)) &&
         bytes_are_zero(bytes_slice(data, at - distance, distance));
}

/* The counters: mappings, their limit and peak, a flag, their bytes and peak, until 2.23 a word,
 * and where the break started. */
static bool read_counters(Glibc *glibc, Bytes data, size_t offset) {
  const Arena *main = glibc_arena(glibc, 0);
  Cursor at = cursor_at(data, offset);
  uint64_t count = cursor_uint(&at, 4);
  uint64_t limit = cursor_uint(&at, 4);
  uint64_t peak = cursor_uint(&at, 4);
  if (cursor_uint(&at, 4) > 1 || peak > INT32_MAX || count > 2 * peak) return false;
  cursor_take(&at, -offset % glibc->word);
  uint64_t bytes = cursor_word(&at);
  uint64_t peak_bytes = cursor_word(&at);
  uint64_t start = cursor_word(&at);
  if (!start && main->size) start = cursor_word(&at);
  bool fits_top = main->top - start < main->size && (start + main->size) % SMALLEST_PAGE == 0;
  bool is_usual = limit == DEFAULT_LIMIT && (main->size ? main->is_scattered && start : !start);
  if (at.failed || (bytes | peak_bytes) % (2 * glibc->word) || !peak != !peak_bytes ||
      bytes > 2 * peak_bytes || !(fits_top || is_usual))
    return false;
  glibc->mapped = (Amount){count, bytes};
  glibc->most_mapped = peak_bytes;
  glibc->break_start = start;
  return true;
}

static bool find_counters(Glibc *glibc, Bytes data) {
  /* The usual limit is the surer sign, since zeros fit at more than one place. */
  for (int any_limit = false; any_limit <= true; any_limit++)
    for (size_t at = 0; at + 8 <= data.size; at += 4)
      if ((any_limit || bytes_uint(data, at + 4, 4) == DEFAULT_LIMIT) &&
          read_counters(glibc, data, at))
        return true;
  return false;
}

bool glibc_add_arena_region(Glibc *glibc, guint arena, Range range, uint64_t first_chunk) {
  Range blocks = {glibc_align(glibc, first_chunk) + 2 * glibc->word, range.end};
  /* The end of the top chunk may just have been given back. */
  uint64_t top = glibc_arena(glibc, arena)->top;
  uint64_t end = range_contains(range, top) ? top + 1 : range.end;
  return range_is_mapped(glibc->process->core, (Range){range.start, end}) &&
         range.end - end <= UINT32_MAX &&
         heap_add_region(glibc->heap,
                         (Region){range, blocks, glibc->alignment, glibc->word, .data = arena});
}

/* A heap starts with its arena, the heap before it and its size. It is aligned to its greatest
 * size, which huge pages change. */
static uint64_t find_heap(const Glibc *glibc, const Arena *arena) {
  for (uint64_t size = (uint64_t)1 << 32; size >= 1 << 20; size /= 2) {
    uint64_t words[3];
    uint64_t start = arena->top & -size;
    if (!process_read_words(glibc->process, start, words, 3) && words[0] == arena->record.start &&
        arena->top - start < words[2])
      return start;
  }
  return 0;
}

/* Returns how much was found. */
static uint64_t add_heaps(Glibc *glibc, guint index) {
  const Arena *arena = glibc_arena(glibc, index);
  uint64_t header_size = arena->record.start % SMALLEST_PAGE;
  uint64_t found = 0;
  uint64_t words[3];
  for (uint64_t start = find_heap(glibc, arena); start; start = words[1]) {
    uint64_t first = start + header_size;
    if (process_read_words(glibc->process, start, words, 3) || words[0] != arena->record.start ||
        !glibc_add_arena_region(glibc, index, (Range){start, start + words[2]},
                                first == arena->record.start ? arena->record.end : first))
      break;
    found += words[2];
  }
  return found;
}

static void add_main_heap(Glibc *glibc) {
  const Arena *main = glibc_arena(glibc, 0);
  uint64_t top_size = chunk_size(process_word_or_zero(glibc->process, main->top + glibc->word));
  uint64_t start = glibc->has_counters ? glibc->break_start : main->top + top_size - main->size;
  if (main->size && !main->is_scattered &&
      !glibc_add_arena_region(glibc, 0, (Range){start, start + main->size}, start))
    heap_add_doubt(glibc->heap, "the main arena's memory was not found");
}

static void add_other_arenas(Glibc *glibc, uint64_t next) {
  Arena arena = *glibc_arena(glibc, 0);
  uint64_t main = arena.record.start;
  uint64_t bins_offset = arena.bins - main;
  while (next != main) {
    uint64_t address = next;
    if (!read_arena(glibc, address, bins_offset, &arena, &next)) {
      heap_note_missing(glibc->heap, address);
      return;
    }
    if (glibc->arenas->len == MOST_ARENAS || !ends_bins(glibc, arena.bins)) {
      heap_add_doubt(glibc->heap, "the list of arenas is broken");
      return;
    }
    g_array_append_val(glibc->arenas, arena);
    if (add_heaps(glibc, glibc->arenas->len - 1) != arena.size)
      heap_add_doubt(glibc->heap, "part of an arena's memory was not found");
  }
}

typedef struct {
  uint64_t address, bins_offset;
  Bytes data; /* of the module, around it */
} MainArena;

static bool open_main_arena(Glibc *glibc, MainArena found) {
  uint64_t bins_offset = found.bins_offset;
  Arena main;
  uint64_t next = 0;
  if (!read_arena(glibc, found.address, bins_offset, &main, &next)) return false;
  g_array_append_val(glibc->arenas, main);
  /* Where 32-bit blocks are aligned to 16 bytes, there is one fast bin more. */
  bool is_wide = glibc->word == 4 && bins_offset == furthest_bins(glibc);
  glibc->alignment = is_wide ? 16 : 2 * glibc->word;
  glibc->smallest = 4 * glibc->word;
  glibc->fast_bin_count = bins_offset == 8 + 2 * glibc->word ? 0 : FAST_BINS + is_wide;
  glibc->has_counters = find_counters(glibc, found.data);
  add_main_heap(glibc);
  add_other_arenas(glibc, next);
  return true;
}

static MainArena search_data(const Glibc *glibc, uint64_t start, Bytes data, uint64_t *missing) {
  uint64_t word = glibc->word;
  for (size_t at = 0; at + word <= data.size; at += word) {
    uint64_t distance = start + at - word_at(data, at);
    uint64_t bins = start + at - 2 * word * (BIN_COUNT - 1);
    if (distance == 2 * word && ends_bins(glibc, bins)) {
      /* The arenas form a ring, so the next is this one, or another with the same layout. */
      uint64_t next = process_word_or_zero(glibc->process, bins + bins_to_next(glibc));
      uint64_t offset = find_bins_offset(glibc, next);
      if (offset) return (MainArena){bins - offset, offset, data};
      if (!core_view(glibc->process->core, next, word).size) *missing = next;
    }
    if (is_unused_arena(glibc, data, at, distance))
      return (MainArena){start + at - distance, distance - bins_to_next(glibc), data};
  }
  return (MainArena){0};
}

static MainArena find_main_arena(const Glibc *glibc, const Module *module, uint64_t *missing) {
  const Core *core = glibc->process->core;
  if (!module->headers->len) *missing = module->range.end - 1;
  FOR_EACH_HEADER (header, module, PT_LOAD) {
    uint64_t start = module->bias + header->p_vaddr;
    uint64_t end = start + header->p_filesz;
    const Segment *segment = header->p_flags & PF_W ? core_segment_at(core, end - 1) : NULL;
    if (!segment) continue;
    start = MAX(start, segment->range.start) & -glibc->word;
    Bytes data = core_view(core, start, end - start);
    MainArena found = search_data(glibc, start, data, missing);
    if (found.address) return found;
    if (data.size < end - start) *missing = start + data.size;
  }
  return (MainArena){0};
}

bool glibc_find_arenas(Glibc *glibc, uint64_t *missing) {
  MainArena found = find_main_arena(glibc, glibc->libc, missing);
  return found.address && open_main_arena(glibc, found);
}

bool glibc_copy_is_used(const Glibc *glibc, const Module *module) {
  MainArena found = find_main_arena(glibc, module, &(uint64_t){0});
  Arena main;
  uint64_t next = 0;
  return found.address && read_arena(glibc, found.address, found.bins_offset, &main, &next) &&
         (main.size || next != found.address);
}
