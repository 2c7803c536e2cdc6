/* Counts blocks by a key that any thread can work out, and then gives each key its name. */
#include "coreinspect/heap/census.h"

#include "coreinspect/base/text.h"
#include "coreinspect/value/dynamic.h"
#include "state.h"

typedef struct {
  uint64_t size;
  uint64_t word; /* a runtime's type, or else a first word that may be a vtable */
  uint16_t shapes, is_array;
  uint32_t runtime; /* the number of its allocator, from 1 */
} Key;

typedef struct {
  Key key;
  uint64_t count, example;
} Tally;

enum { RECENT = 1024 };

typedef struct {
  const Heap *heap;
  GHashTable *tallies;
  Tally *recent[RECENT];
} Counter;

static guint key_hash(const void *data) {
  const Key *key = data;
  return (key->size * 31 + key->word + key->shapes) * 0x9e3779b97f4a7c15 >> 32;
}

static gboolean keys_equal(const void *a, const void *b) { return !memcmp(a, b, sizeof(Key)); }

/* No object has a part of its own class, so a vtable that comes again at even steps is an array's.
 */
static bool repeats(const Region *region, Range block, uint64_t vtable) {
  enum { LARGEST_ELEMENT = 8192, SLACK = 32 };
  uint64_t size = block.end - block.start;
  Bytes bytes = region_view(region, block.start, MIN(size, 3 * LARGEST_ELEMENT));
  size_t word = bytes.platform.word_size;
  for (size_t step = word; 2 * step <= bytes.size; step += word)
    if (word_at(bytes, step) == vtable)
      return size - 2 * step < MIN(SLACK, step) || bytes_uint(bytes, 2 * step, word) == vtable;
  return false;
}

HOT_INLINE Key key_of(const Heap *heap, const Region *region, Range block) {
  Key key = {.size = block.end - block.start};
  for (guint i = 0; i < heap->allocators->len; i++) {
    const OpenAllocator *opened = &g_array_index(heap->allocators, OpenAllocator, i);
    if (opened->allocator->type_of &&
        (key.word = opened->allocator->type_of(opened->state, region, block))) {
      key.runtime = i + 1;
      return key;
    }
  }
  key.shapes = region->shapes ? region->shapes[region_place(region, block.start)] : 0;
  if (key.shapes & 1 << SHAPE_OPEN_LIST) key.shapes &= (1 << SHAPE_LIST_NODE) - 1;
  uint64_t word = 0;
  if (!key.shapes && region_read_word(region, block.start, &word) && word % 4 == 0 &&
      ranges_find(heap->process->module_ranges, word))
    key.word = word;
  key.is_array = key.word && repeats(region, block, word);
  return key;
}

static void count_block(void *worker, Region *region, Range block) {
  Counter *counter = worker;
  Key key = key_of(counter->heap, region, block);
  Tally **tally = &counter->recent[key_hash(&key) % RECENT];
  if (!*tally || !keys_equal(*tally, &key)) *tally = g_hash_table_lookup(counter->tallies, &key);
  if (!*tally) {
    *tally = g_memdup2(&(Tally){key, 0, block.start}, sizeof **tally);
    g_hash_table_add(counter->tallies, *tally);
  }
  (*tally)->count++;
  (*tally)->example = MIN((*tally)->example, block.start);
}

static char *sized_name(uint64_t size, const char *noun) {
  g_autofree char *number = text_count(size);
  return g_strdup_printf("%s-byte %s", number, noun);
}

/* Nodes of another size are of another container. */
static char *shape_name(Key key) {
  static const struct {
    const char *noun;
    bool has_size;
  } shapes[] = {
      [SHAPE_HASH_NODE] = {"std::unordered_map or set node", true},
      [SHAPE_HASH_BUCKETS] = {"std::unordered_map or set buckets", false},
      [SHAPE_DEQUE] = {"std::deque buffer", false},
      [SHAPE_STRING] = {"std::string buffer", false},
      [SHAPE_VECTOR] = {"std::vector buffer", false},
      [SHAPE_TREE_NODE] = {"std::map or set node", true},
      [SHAPE_LIST_NODE] = {"std::list node", true},
  };
  Shape shape = __builtin_ctz(key.shapes);
  return shapes[shape].has_size ? sized_name(key.size, shapes[shape].noun)
                                : g_strdup(shapes[shape].noun);
}

static char *name_key(const Heap *heap, Key key, uint64_t example, KnownBy *known_by) {
  char *name = NULL;
  DynamicClass found;
  if (key.runtime) {
    const OpenAllocator *opened = &g_array_index(heap->allocators, OpenAllocator, key.runtime - 1);
    name = opened->allocator->type_name(opened->state, key.word);
  } else if (key.shapes) {
    name = shape_name(key);
  } else if (key.word && !dynamic_class_at(heap->inputs.inspector, example, &found) &&
             found.address == example) {
    name = g_strconcat(key.is_array ? "array of " : "", found.name, NULL);
  }
  *known_by = !name         ? KNOWN_BY_SIZE
              : key.runtime ? KNOWN_BY_RUNTIME
              : key.shapes  ? KNOWN_BY_SHAPE
                            : KNOWN_BY_VTABLE;
  return name;
}

/* `places` has the index of each name in `types`. */
static void add_tally(const Heap *heap, const Tally *tally, GArray *types, GHashTable *places) {
  HeapType fresh = {.size = tally->key.size, .example = tally->example};
  fresh.name = name_key(heap, tally->key, tally->example, &fresh.known_by);
  if (!fresh.name) fresh.name = sized_name(fresh.size, "block");
  void *place = NULL;
  if (g_hash_table_lookup_extended(places, fresh.name, NULL, &place)) {
    g_free(fresh.name);
  } else {
    g_hash_table_insert(places, fresh.name, place = GUINT_TO_POINTER(types->len));
    g_array_append_val(types, fresh);
  }
  HeapType *type = &g_array_index(types, HeapType, GPOINTER_TO_UINT(place));
  type->amount.count += tally->count;
  type->amount.bytes += tally->count * fresh.size;
  type->example = MIN(type->example, fresh.example);
  if (type->size != fresh.size) type->size = 0;
}

static void type_clear(void *type) { g_free(((HeapType *)type)->name); }

static int compare_types(const void *a, const void *b) {
  const HeapType *first = a;
  const HeapType *second = b;
  if (first->amount.bytes == second->amount.bytes) return strcmp(first->name, second->name);
  return first->amount.bytes > second->amount.bytes ? -1 : 1;
}

static GArray *take_census(Heap *heap, bool only_unreached) {
  heap_walk(heap);
  heap_find_shapes(heap);
  unsigned count = heap_worker_count(heap);
  g_autofree Counter *counters = g_new(Counter, count);
  for (unsigned i = 0; i < count; i++)
    counters[i] =
        (Counter){heap, .tallies = g_hash_table_new_full(key_hash, keys_equal, g_free, NULL)};
  heap_visit_blocks(heap, only_unreached, count_block, counters, sizeof *counters);
  GArray *types = g_array_new(FALSE, FALSE, sizeof(HeapType));
  g_array_set_clear_func(types, type_clear);
  g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
  for (unsigned i = 0; i < count; i++) {
    GHashTableIter tallies;
    g_hash_table_iter_init(&tallies, counters[i].tallies);
    for (void *tally; g_hash_table_iter_next(&tallies, &tally, NULL);)
      add_tally(heap, tally, types, places);
    g_hash_table_unref(counters[i].tallies);
  }
  g_array_sort(types, compare_types);
  return types;
}

GArray *heap_census(Heap *heap) { return take_census(heap, false); }
GArray *census_of_unreached(Heap *heap) { return take_census(heap, true); }

char *heap_block_type(Heap *heap, Block block) {
  if (heap->is_walked) heap_find_shapes(heap);
  const Region *region = heap_region_at(heap, block.range.start);
  return region && block.state == BLOCK_USED
             ? name_key(heap, key_of(heap, region, block.range), block.range.start, &(KnownBy){0})
             : NULL;
}
