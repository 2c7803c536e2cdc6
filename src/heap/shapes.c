/* Knows the blocks of libstdc++'s and libc++'s containers by their pointers: a node by links that
 * lead back to it, and a buffer by an owner whose bounds fit it. */
#include "coreinspect/heap/areas.h"
#include "coreinspect/image/symbols.h"
#include "state.h"

typedef struct {
  Finder finder;
  uint64_t word;
  char padding[64]; /* so that two threads share no cache line */
} Scanner;

static void mark(const Region *region, uint64_t start, Shape shape) {
  __atomic_fetch_or(&region->shapes[region_place(region, start)], 1 << shape, __ATOMIC_RELAXED);
}

/* True, with the finder there, if a block in use starts at `start`. */
static inline bool starts_block(Scanner *scanner, uint64_t start) {
  Finder *finder = &scanner->finder;
  return finder_seek(finder, start) && region_address(finder->region, finder->place) == start;
}

/* The same, if it is also what a request for `size` bytes would get. */
static inline bool fits_block(Scanner *scanner, uint64_t start, uint64_t size) {
  enum { SLACK = 48 };
  if (!starts_block(scanner, start)) return false;
  uint64_t usable = block_size(region_block(scanner->finder.region, scanner->finder.place));
  return size <= usable && usable - size < MAX(SLACK, usable / 4);
}

static inline uint64_t follow(const Scanner *scanner, const Region *near, uint64_t pointer,
                              unsigned index) {
  const Region *region =
      range_contains(near->range, pointer) ? near : heap_region_at(scanner->finder.heap, pointer);
  uint64_t word = 0;
  return region_read_word(region ? region : near, pointer + index * scanner->word, &word) ? word
                                                                                          : 0;
}

static void check_string(Scanner *scanner, uint64_t text, uint64_t length, uint64_t room) {
  if (!fits_block(scanner, text, room)) return;
  Bytes end = region_view(scanner->finder.region, text + length, 1);
  if (end.size && !*end.data) mark(scanner->finder.region, text, SHAPE_STRING);
}

/* Both libraries have the buckets, their number, the first node and the number of nodes. */
static void check_hash_table(Scanner *scanner, const uint64_t *words) {
  if (words[3] > 2 * words[1] || !fits_block(scanner, words[0], words[1] * scanner->word)) return;
  const Region *buckets = scanner->finder.region;
  for (int marks = false; marks <= true; marks++) {
    uint64_t node = words[2];
    for (uint64_t i = 0; i < words[3]; i++) {
      if (!starts_block(scanner, node)) return;
      if (marks) mark(scanner->finder.region, node, SHAPE_HASH_NODE);
      node = follow(scanner, scanner->finder.region, node, 0);
    }
    if (node) return;
  }
  mark(buckets, words[0], SHAPE_HASH_BUCKETS);
}

static void mark_deque(Scanner *scanner, const Region *region, uint64_t map, Range slots) {
  mark(region, map, SHAPE_DEQUE);
  for (uint64_t slot = slots.start; slot < slots.end; slot += scanner->word) {
    uint64_t buffer = follow(scanner, region, slot, 0);
    if (starts_block(scanner, buffer)) mark(scanner->finder.region, buffer, SHAPE_DEQUE);
  }
}

/* libstdc++'s has a map of buffers and its length, then two iterators: an element, the bounds of
 * its buffer, and that buffer's slot in the map. */
static void check_deque(Scanner *scanner, const uint64_t *words) {
  uint64_t size = words[1] * scanner->word;
  if (words[9] < words[5] || words[9] - words[0] >= size || !fits_block(scanner, words[0], size))
    return;
  const Region *map = scanner->finder.region;
  if (follow(scanner, map, words[5], 0) != words[3] ||
      follow(scanner, map, words[9], 0) != words[7])
    return;
  mark_deque(scanner, map, words[0], (Range){words[5], words[9] + scanner->word});
}

/* libc++'s has the map, the slots in use, the map's end, the first element's index and a count. Its
 * buffers take a page, or 16 elements. */
static void check_llvm_deque(Scanner *scanner, const uint64_t *words) {
  enum { SMALLEST_BUFFER = 3840 };
  if (words[1] == words[2] || words[4] > 2 * 4096 ||
      !fits_block(scanner, words[0], words[3] - words[0]))
    return;
  const Region *map = scanner->finder.region;
  if (starts_block(scanner, follow(scanner, map, words[1], 0)) &&
      block_size(region_block(scanner->finder.region, scanner->finder.place)) >= SMALLEST_BUFFER)
    mark_deque(scanner, map, words[0], (Range){words[1], words[2]});
}

static bool read_words(Bytes bytes, size_t at, uint64_t *words, size_t count) {
  size_t word = bytes.platform.word_size;
  if (count * word > bytes.size - at) return false;
  for (size_t i = 0; i < count; i++) words[i] = word_at(bytes, at + i * word);
  return true;
}

/* A FILE has such bounds for its buffer too, shortly after its magic number. */
static bool is_in_file(Bytes bytes, size_t at) {
  enum { MAGIC = 0xfbad, POINTERS = 8 };
  size_t word = bytes.platform.word_size;
  for (size_t back = word; back <= MIN(at, POINTERS * word); back += word)
    if (bytes_uint(bytes, at - back, 4) >> 16 == MAGIC) return true;
  return false;
}

/* The word at `at` is `pointer`, which may lead to a block. */
static inline void check_owner(Scanner *scanner, Bytes bytes, size_t at, uint64_t pointer) {
  enum { SHORTEST_TEXT = 16, FLOAT_ONE = 0x3f800000 };
  static const uint64_t longest = (uint64_t)1 << 34;
  uint64_t word = scanner->word;
  uint64_t words[10];
  if (at >= 2 * word) {
    /* libc++'s string has its room, with a flag, and its length before the pointer. */
    uint64_t room = word_at(bytes, at - 2 * word) ^ 1;
    uint64_t length = word_at(bytes, at - word);
    if (room % 2 == 0 && length < room && room < longest)
      check_string(scanner, pointer, length, room);
  }
  if (bytes.size - at < 3 * word) return;
  uint64_t second = word_at(bytes, at + word);
  uint64_t third = word_at(bytes, at + 2 * word);
  if (second <= third && third >= SHORTEST_TEXT - 1 && third < longest)
    check_string(scanner, pointer, second, third + 1);
  if (pointer <= second && second <= third && third > pointer) {
    if (fits_block(scanner, pointer, third - pointer) && !is_in_file(bytes, at))
      mark(scanner->finder.region, pointer, SHAPE_VECTOR);
    if (read_words(bytes, at, words, 5) && words[3] >= third) check_llvm_deque(scanner, words);
  }
  if (!second || second >= longest || bytes.size - at < 5 * word) return;
  if (bytes_uint(bytes, at + 4 * word, 4) == FLOAT_ONE && read_words(bytes, at, words, 4))
    check_hash_table(scanner, words);
  if (read_words(bytes, at, words, 10) && words[3] <= third && third < words[4] &&
      words[5] - pointer < second * word)
    check_deque(scanner, words);
}

static void scan_owners(Scanner *scanner, Bytes bytes, bool may_be_plain_data) {
  enum { SAMPLE = 16384 };
  Range span = scanner->finder.heap->span;
  uint64_t word = scanner->word;
  for (size_t at = 0; at + word <= bytes.size && !(may_be_plain_data && at == SAMPLE); at += word) {
    uint64_t pointer = word_at(bytes, at);
    if (pointer - span.start >= span.end - span.start || pointer & (word - 1)) continue;
    may_be_plain_data = false;
    check_owner(scanner, bytes, at, pointer);
  }
}

/* libstdc++'s has a colour, its parent and its children; libc++'s the children, then the others. */
static bool is_tree_node(const Scanner *scanner, const Region *region, uint64_t node, Bytes bytes) {
  uint64_t word = scanner->word;
  if (bytes.size < 4 * word) return false;
  uint64_t parent = word_at(bytes, word);
  if (bytes_number((Bytes){bytes.data, 4, bytes.platform}) <= 1 && parent > UINT16_MAX &&
      parent != node)
    for (unsigned i = 3; i > 0; i--)
      if (follow(scanner, region, parent, i) == node) return true;
  parent = word_at(bytes, 2 * word);
  return bytes.data[3 * word] <= 1 && parent > UINT16_MAX && parent != node &&
         !((word_at(bytes, 0) | word_at(bytes, word) | parent) & (word - 1)) &&
         (follow(scanner, region, parent, 0) == node || follow(scanner, region, parent, 1) == node);
}

static bool is_list_node(const Scanner *scanner, const Region *region, uint64_t node, Bytes bytes) {
  uint64_t word = scanner->word;
  if (bytes.size <= 2 * word) return false;
  uint64_t next = word_at(bytes, 0);
  uint64_t previous = word_at(bytes, word);
  /* The head is the only link that need not be in the heap. */
  Range span = scanner->finder.heap->span;
  return (next == previous || range_contains(span, next) || range_contains(span, previous)) &&
         !((next | previous) & (word - 1)) && MIN(next, previous) > UINT16_MAX && next != node &&
         follow(scanner, region, previous, 0) == node && follow(scanner, region, next, 1) == node;
}

/* From a node with none before it. Each step has a link back, so no node comes twice. */
static void mark_open_list(Scanner *scanner, const Region *region, uint64_t node, Bytes bytes) {
  if (bytes.size <= 2 * scanner->word || word_at(bytes, scanner->word)) return;
  for (uint64_t next = word_at(bytes, 0);
       starts_block(scanner, next) && follow(scanner, scanner->finder.region, next, 1) == node;
       node = next, next = follow(scanner, region, node, 0))
    mark(region = scanner->finder.region, next, SHAPE_OPEN_LIST);
}

static void scan_block(void *worker, Region *region, Range block) {
  Scanner *scanner = worker;
  Bytes bytes = region_view(region, block.start, block.end - block.start);
  if (is_tree_node(scanner, region, block.start, bytes))
    mark(region, block.start, SHAPE_TREE_NODE);
  else if (is_list_node(scanner, region, block.start, bytes))
    mark(region, block.start, SHAPE_LIST_NODE);
  else
    mark_open_list(scanner, region, block.start, bytes);
  scan_owners(scanner, bytes, true);
}

/* A stripped static program still has the names of the runtime's classes. */
static bool uses_cxx(const Process *process) {
  static const char name[] = "N10__cxxabiv1";
  FOR_EACH_POINTER (const Module, module, process->modules)
    if (module_is_runtime(module) && strstr(module->name, "++")) return true;
  const ElfFile *file = process->executable ? process->executable->file : NULL;
  return file && memmem(file->bytes.data, file->bytes.size, name, strlen(name));
}

void heap_find_shapes(Heap *heap) {
  if (heap->has_shapes) return;
  heap->has_shapes = true;
  if (!uses_cxx(heap->process)) return;
  FOR_EACH_POINTER (Region, region, heap->regions)
    region->shapes = g_malloc0(region_place(region, region->blocks.end) + 1);
  g_autofree Scanner *scanners = g_new(Scanner, heap_worker_count(heap));
  for (unsigned i = 0; i < heap_worker_count(heap); i++)
    scanners[i] = (Scanner){{.heap = heap}, .word = heap->process->word_size};
  heap_visit_blocks(heap, false, scan_block, scanners, sizeof *scanners);
  const GArray *areas = heap_areas(heap);
  FOR_EACH_ELEMENT (const Area, area, areas) {
    uint64_t start = area->range.start & -heap->process->word_size;
    if (area->kind == AREA_GLOBALS || area->kind == AREA_STACK)
      scan_owners(scanners, core_view(heap->process->core, start, area->range.end - start), false);
  }
}
