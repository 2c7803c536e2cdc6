/* A breadth-first search from the roots, so that a block is first reached by a shortest chain. */
#include "coreinspect/base/text.h"
#include "roots.h"
#include "state.h"

/* A word outside the heap that was the first to reach a block. */
typedef struct {
  const RootSource *source;
  uint64_t address;
  Amount amount;
} Origin;

typedef struct {
  uint64_t place;
  guint region;
  guint from; /* its origin; in a search for a chain, the visit before it unless it has an origin */
} Visit;

typedef struct {
  const RootSource *source;
  uint64_t address, word;
} RootWord;

typedef struct {
  Heap *heap;
  Finder finder;
  uint64_t tag_mask;
  GArray *sources, *origins;
  Visit *queue;
  size_t length, room;
  const OpenAllocator *collector; /* while weak pointers are put off */
  GArray *weak;                   /* uint64_t */
  GHashTable *inner; /* while pointers into blocks are put off: an origin, by the block's start */
  GArray *late;      /* RootWord; while the globals that point into blocks are put off */
  GPtrArray *doubts;
  uint64_t left_out;
} Search;

static Search search_start(Heap *heap) {
  static const uint64_t untagged = ((uint64_t)1 << 48) - 1;
  Search search = {heap,
                   {.heap = heap},
                   .sources = roots_list(heap),
                   .origins = g_array_new(FALSE, FALSE, sizeof(Origin)),
                   .weak = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                   .doubts = g_ptr_array_copy(heap->doubts, (GCopyFunc)(void *)g_strdup, NULL)};
  FOR_EACH_ELEMENT (const OpenAllocator, opened, heap->allocators)
    if (opened->allocator->weak_bytes) search.collector = opened;
  search.tag_mask = heap->span.end <= untagged ? untagged : UINT64_MAX;
  FOR_EACH_POINTER (Region, region, heap->regions)
    for (size_t i = 0; i < region->cell_count; i++)
      if (region->cells[i].reached) region->cells[i].reached = 0;
  return search;
}

static void search_clear(Search *search) {
  g_array_unref(search->sources);
  g_array_unref(search->origins);
  g_clear_pointer(&search->doubts, g_ptr_array_unref);
  g_array_unref(search->weak);
  g_free(search->queue);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static bool put_off(Search *search, uint64_t pointer) {
  const Finder *finder = &search->finder;
  uint64_t offset = pointer - region_address(finder->region, finder->place);
  if (offset >= MOST_WEAK_BYTES || offset >= search->collector->allocator->weak_bytes(
                                                 search->collector->state, finder->region,
                                                 region_block(finder->region, finder->place).range))
    return false;
  return g_array_append_val(search->weak, pointer);
}

/* An old word, or a number, seldom leads to the start of a block. It hits the inside of a large
 * one, or the last word of any if it was a link of glibc's. */
static bool put_off_inner(Search *search, uint64_t pointer, guint from) {
  enum { MOST_PUT_OFF = 1 << 18, LARGE = 2048 };
  Range block = region_block(search->finder.region, search->finder.place).range;
  bool is_deep = pointer - block.start > MOST_WEAK_BYTES && block.end - block.start >= LARGE;
  if (g_hash_table_size(search->inner) == MOST_PUT_OFF ||
      (!is_deep && pointer + search->heap->process->word_size != block.end))
    return false;
  if (!g_hash_table_contains(search->inner, (void *)block.start))
    g_hash_table_insert(search->inner, (void *)block.start, GUINT_TO_POINTER(from));
  return true;
}

/* True if the word leads to a block that was not reached before. */
HOT_INLINE bool reach(Search *search, uint64_t word, guint from) {
  Finder *finder = &search->finder;
  if (!finder_seek(finder, word & search->tag_mask)) return false;
  Cell *cell = region_cell(finder->region, finder->place);
  uint64_t bit = (uint64_t)1 << finder->place % 64;
  if (cell->reached & bit || (search->collector && put_off(search, word & search->tag_mask)))
    return false;
  if (search->inner && (word & search->tag_mask) != region_address(finder->region, finder->place) &&
      put_off_inner(search, word & search->tag_mask, from))
    return false;
  cell->reached |= bit;
  if (search->length == search->room)
    search->queue = g_renew(Visit, search->queue, search->room = 2 * search->room + 1024);
  search->queue[search->length++] = (Visit){finder->place, finder->region->index, from};
  return true;
}

static void note_missing(Search *search, Range range, bool may_be_untouched) {
  Absence absence = process_read(search->heap->process, range.start, &(uint8_t){0}, 1);
  if (absence == ABSENT_NOT_DUMPED) {
    if (!may_be_untouched) search->left_out += range.end - range.start;
    return;
  }
  g_autofree char *doubt = g_strdup_printf("memory that may hold pointers is missing, since %s",
                                           missing_memory_reason(absence));
  if (absence && !g_ptr_array_find_with_equal_func(search->doubts, doubt, g_str_equal, NULL))
    g_ptr_array_add(search->doubts, g_steal_pointer(&doubt));
}

/* The next whole words of `*rest` that the core holds; empty at its end. */
static Bytes take_held(Search *search, Range *rest, bool may_be_untouched) {
  const Process *process = search->heap->process;
  rest->start += -rest->start % process->word_size;
  while (rest->start < rest->end && rest->end - rest->start >= process->word_size) {
    Bytes bytes = core_view(process->core, rest->start, rest->end - rest->start);
    bytes.size -= bytes.size % process->word_size;
    rest->start += bytes.size;
    if (bytes.size) return bytes;
    const Segment *segment = core_segment_at(process->core, rest->start);
    uint64_t end = segment ? MIN(segment->range.end, rest->end) : rest->end;
    note_missing(search, (Range){rest->start, end}, may_be_untouched);
    rest->start = end;
  }
  return (Bytes){0};
}

/* Most words lead nowhere near the heap. */
HOT_INLINE size_t skip_to_pointer(const Search *search, Bytes bytes, size_t at) {
  Range span = search->heap->span;
  uint64_t mask = search->tag_mask;
  while (at < bytes.size && (word_at(bytes, at) & mask) - span.start >= span.end - span.start)
    at += bytes.platform.word_size;
  return at;
}

static guint count_inner(const Search *search) {
  return search->inner ? g_hash_table_size(search->inner) : 0;
}

static bool points_into_block(Search *search, uint64_t word) {
  Finder *finder = &search->finder;
  return finder_seek(finder, word & search->tag_mask) &&
         (word & search->tag_mask) != region_address(finder->region, finder->place);
}

static void reach_from_root(Search *search, const RootSource *source, uint64_t address,
                            uint64_t word) {
  if (search->late && source->kind == ROOT_GLOBAL && points_into_block(search, word)) {
    g_array_append_vals(search->late, &(RootWord){source, address, word}, 1);
    return;
  }
  guint waiting = count_inner(search);
  if (reach(search, word, search->origins->len) || count_inner(search) > waiting)
    g_array_append_vals(search->origins, &(Origin){source, .address = address}, 1);
}

static void scan_root(Search *search, const RootSource *source) {
  uint64_t word = search->heap->process->word_size;
  Range rest = source->range;
  for (Bytes bytes; (bytes = take_held(search, &rest, source->may_be_untouched)).size;) {
    allow_reading_ahead(bytes);
    for (size_t at = 0; (at = skip_to_pointer(search, bytes, at)) < bytes.size; at += word)
      reach_from_root(search, source, rest.start - bytes.size + at, word_at(bytes, at));
  }
  if (source->global.name) reach_from_root(search, source, 0, source->global.object);
  if (source->range.end || !source->thread) return;
  const Registers *registers = &source->thread->cpu.registers;
  for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
    if (registers_has(registers, i)) reach_from_root(search, source, 0, registers->value[i]);
  for (Cursor vectors = cursor_over(source->thread->vector_registers); vectors.left;)
    reach_from_root(search, source, 0, cursor_word(&vectors));
}

static void scan_weak_pointers(Search *search) {
  static const RootSource list = {.kind = ROOT_OTHER};
  search->collector = NULL;
  FOR_EACH_ELEMENT (const uint64_t, pointer, search->weak)
    reach_from_root(search, &list, 0, *pointer);
}

static inline void scan_words(Search *search, Bytes bytes, guint from) {
  size_t word = bytes.platform.word_size;
  bytes.size &= -word;
  for (size_t at = 0; (at = skip_to_pointer(search, bytes, at)) < bytes.size; at += word)
    reach(search, word_at(bytes, at), from);
}

static inline Region *region_of(const Search *search, Visit visit) {
  return search->heap->regions->pdata[visit.region];
}

/* Returns the size of the block. */
static inline uint64_t scan_visit(Search *search, size_t index, guint from) {
  enum { AHEAD = 8 };
  Visit coming = search->queue[MIN(index + AHEAD, search->length - 1)];
  const Region *region = region_of(search, coming);
  uint64_t offset = region_address(region, coming.place) - region->range.start;
  if (offset < region->view.size) __builtin_prefetch(region->view.data + offset);
  __builtin_prefetch(region_cell(region, coming.place));

  region = region_of(search, search->queue[index]);
  Range rest = region_block(region, search->queue[index].place).range;
  uint64_t size = rest.end - rest.start;
  Bytes bytes = region_view(region, rest.start, size);
  if (bytes.size == size)
    scan_words(search, bytes, from);
  else
    while ((bytes = take_held(search, &rest, false)).size) scan_words(search, bytes, from);
  return size;
}

/* What was visited is dropped as it goes, so the queue is as long as the search is wide. */
static void credit_origins(Search *search) {
  for (size_t i = 0; i < search->length; i++) {
    if (i > search->length / 2) {
      memmove(search->queue, search->queue + i, (search->length -= i) * sizeof(Visit));
      i = 0;
    }
    guint from = search->queue[i].from;
    Amount *amount = &g_array_index(search->origins, Origin, from).amount;
    amount->count++;
    amount->bytes += scan_visit(search, i, from);
  }
  search->length = 0;
}

/* Where the heap lies low, as without PIE, plain numbers lead into blocks. So a global that points
 * to the start of one comes first. Returns the first source of the next turn. */
static guint take_turn(Search *search, guint first) {
  const RootSource *sources = &g_array_index(search->sources, RootSource, 0);
  g_autoptr(GArray) late = g_array_new(FALSE, FALSE, sizeof(RootWord));
  guint end = first;
  search->late = late;
  while (end < search->sources->len && root_turn(&sources[end]) == root_turn(&sources[first]))
    scan_root(search, &sources[end++]);
  search->late = NULL;
  FOR_EACH_ELEMENT (const RootWord, each, late)
    reach_from_root(search, each->source, each->address, each->word);
  credit_origins(search);
  return end;
}

static void credit_inner_pointers(Search *search) {
  g_autoptr(GHashTable) inner = g_steal_pointer(&search->inner);
  const OpenAllocator *collector = g_steal_pointer(&search->collector);
  GHashTableIter blocks;
  g_hash_table_iter_init(&blocks, inner);
  for (void *start, *from; g_hash_table_iter_next(&blocks, &start, &from);)
    reach(search, (uint64_t)start, GPOINTER_TO_UINT(from));
  search->collector = collector;
  credit_origins(search);
}

/* Garbage has not leaked, so it counts as reached. What a lost reference keeps does not. */
static void reach_garbage(Search *search) {
  g_autoptr(GArray) lost = heap_find_lost(search->heap, search->collector);
  FOR_EACH_ELEMENT (const uint64_t, object, lost) reach(search, *object, 0);
  for (size_t i = 0; i < search->length; i++) scan_visit(search, i, 0);
  size_t count = search->length;
  g_autofree Visit *kept = g_memdup2(search->queue, count * sizeof(Visit));
  search->length = 0;
  scan_weak_pointers(search);
  credit_origins(search);
  for (size_t i = 0; i < count; i++)
    region_cell(region_of(search, kept[i]), kept[i].place)->reached &=
        ~((uint64_t)1 << kept[i].place % 64);
}

static void root_clear(void *root) { g_free(((HeapRoot *)root)->name); }

static int compare_roots(const void *a, const void *b) {
  uint64_t first = ((const HeapRoot *)a)->amount.bytes;
  uint64_t second = ((const HeapRoot *)b)->amount.bytes;
  return (first < second) - (first > second);
}

/* The words of one variable or frame become one holder. */
static GArray *list_holders(const Search *search) {
  GArray *holders = g_array_new(FALSE, FALSE, sizeof(HeapRoot));
  g_array_set_clear_func(holders, root_clear);
  g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  const RootSource *last_source = NULL;
  void *place = NULL;
  FOR_EACH_ELEMENT (const Origin, origin, search->origins) {
    if (!origin->amount.count) continue;
    if (!last_source || origin->source != last_source || origin->source->kind != ROOT_OTHER) {
      HeapRoot root = root_describe(search->heap, origin->source, origin->address, false);
      char *key = g_strdup_printf("%d %d %s", root.kind, root.tid, root.name);
      if (g_hash_table_lookup_extended(places, key, NULL, &place)) {
        g_free(root.name);
      } else {
        place = GUINT_TO_POINTER(holders->len);
        g_array_append_val(holders, root);
      }
      g_hash_table_insert(places, key, place);
    }
    last_source = origin->source;
    Amount *amount = &g_array_index(holders, HeapRoot, GPOINTER_TO_UINT(place)).amount;
    *amount = (Amount){amount->count + origin->amount.count, amount->bytes + origin->amount.bytes};
  }
  g_array_sort(holders, compare_roots);
  return holders;
}

Leaks heap_find_leaks(Heap *heap) {
  g_auto(Search) search = search_start(heap);
  /* A kind at a time, or a stale word on a stack would take half of a global's tree. */
  search.inner = g_hash_table_new(NULL, NULL);
  for (guint next = 0; next < search.sources->len;) next = take_turn(&search, next);
  credit_inner_pointers(&search);
  if (search.collector) reach_garbage(&search);
  g_autofree char *size = text_size(search.left_out);
  if (search.left_out)
    g_ptr_array_add(search.doubts,
                    g_strdup_printf("%s of writable memory is not in the core: it was never used, "
                                    "or it was left out and may hold pointers",
                                    size));
  return (Leaks){list_holders(&search), census_of_unreached(heap), g_steal_pointer(&search.doubts)};
}

void leaks_clear(Leaks *leaks) {
  g_array_unref(leaks->holders);
  g_array_unref(leaks->types);
  g_ptr_array_unref(leaks->doubts);
}

static uint64_t find_pointer(Search *search, Range rest, Visit target) {
  Finder *finder = &search->finder;
  for (Bytes bytes; (bytes = take_held(search, &rest, true)).size;)
    for (size_t at = 0; at < bytes.size; at += bytes.platform.word_size)
      if (finder_seek(finder, word_at(bytes, at) & search->tag_mask) &&
          finder->region->index == target.region && finder->place == target.place)
        return rest.start - bytes.size + at;
  return 0;
}

/* The first visits are those of the origins, in their order. */
static void trace_back(Search *search, size_t index, Chain *chain) {
  guint length = 1;
  for (size_t i = index; i >= search->origins->len; i = search->queue[i].from) length++;
  g_array_set_size(chain->steps, length);
  for (const Visit *visit = search->queue + index, *next = NULL; length--;
       next = visit, visit = search->queue + index) {
    Block block = region_block(region_of(search, *visit), visit->place);
    g_array_index(chain->steps, Referrer, length) =
        (Referrer){block, next ? find_pointer(search, block.range, *next) : 0};
    index = visit->from;
  }
  const Origin *origin = &g_array_index(search->origins, Origin, index);
  chain->root = root_describe(search->heap, origin->source, origin->address, true);
}

static bool search_for(Search *search, uint64_t block, Chain *chain) {
  for (size_t i = 0; i < search->length; i++) {
    if (region_address(region_of(search, search->queue[i]), search->queue[i].place) == block) {
      trace_back(search, i, chain);
      return true;
    }
    scan_visit(search, i, i);
  }
  return false;
}

Chain heap_find_chain(Heap *heap, Block block) {
  g_auto(Search) search = search_start(heap);
  Chain chain = {.steps = g_array_new(FALSE, FALSE, sizeof(Referrer))};
  FOR_EACH_ELEMENT (const RootSource, source, search.sources) scan_root(&search, source);
  if (!search_for(&search, block.range.start, &chain)) {
    search.length = 0;
    g_array_set_size(search.origins, 0);
    scan_weak_pointers(&search);
    search_for(&search, block.range.start, &chain);
  }
  chain.is_certain = !search.doubts->len && !search.left_out;
  return chain;
}

void chain_clear(Chain *chain) {
  g_free(chain->root.name);
  g_array_unref(chain->steps);
}
