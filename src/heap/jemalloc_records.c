/* jemalloc's own records, whose layout depends on its version and on how it was built. */
#include "jemalloc.h"

enum { ADDRESS_BITS = 48, MOST_ARENAS = 4096, LONGEST_LIST = 1 << 16 };

static Value global(const Jemalloc *jemalloc, const char *name) {
  g_autofree char *whole = g_strconcat(jemalloc->prefix, name, NULL);
  Global found;
  return inspector_find_global(jemalloc->inspector, whole,
                               &(NameContext){.module = jemalloc->module}, &found)
             ? value_of_global(jemalloc->inspector, (Position){0}, &found)
             : value_absent(NULL, ABSENT_NO_DEBUG_INFO);
}

static Type *type_named(const Jemalloc *jemalloc, const char *name) {
  return inspector_find_type(jemalloc->inspector, name, &(NameContext){.module = jemalloc->module});
}

static Value member(const Jemalloc *jemalloc, Value object, const char *paths) {
  return value_path(jemalloc->inspector, object, paths);
}

static uint64_t number(const Jemalloc *jemalloc, Value value) {
  uint64_t result = 0;
  return value_integer(jemalloc->inspector, value, &result) ? 0 : result;
}

static Value target(const Jemalloc *jemalloc, Value object, const char *paths) {
  return value_pointee(jemalloc->inspector, member(jemalloc, object, paths), 0);
}

static uint64_t length_of(Value array) {
  uint64_t length = array.type ? type_array_length(array.type) : 0;
  return length == SIZE_UNKNOWN ? 0 : length;
}

static Value element(Value array, uint64_t index) {
  Type *type = type_target(array.type);
  return value_part(array, index * type_size(type), type);
}

static bool read_classes(Jemalloc *jemalloc) {
  Value sizes = global(jemalloc, "sz_index2size_tab");
  Value bins = global(jemalloc, "bin_infos");
  for (uint64_t i = 0; i < MIN(length_of(sizes), JEMALLOC_MOST_CLASSES); i++)
    jemalloc->sizes[i] = number(jemalloc, element(sizes, i));
  for (uint64_t i = 0; i < MIN(length_of(bins), JEMALLOC_MOST_CLASSES); i++)
    jemalloc->counts[i] = number(jemalloc, member(jemalloc, element(bins, i), "nregs"));
  jemalloc->large_pad = number(jemalloc, global(jemalloc, "sz_large_pad"));
  return length_of(sizes) && length_of(bins);
}

bool jemalloc_read_layout(Jemalloc *jemalloc) {
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(jemalloc->inspector));
  /* 5.3 gave most things new names. */
  Value root = member(jemalloc, global(jemalloc, "arena_emap_global"), "rtree.root");
  bool is_old = !root.type;
  if (is_old) root = member(jemalloc, global(jemalloc, "extents_rtree"), "root");
  Type *extent = root.type ? type_named(jemalloc, is_old ? "extent_s" : "edata_s") : NULL;
  Type *leaf = extent ? type_named(jemalloc, "rtree_leaf_elm_s") : NULL;
  if (!leaf || type_size(leaf) != 8 || jemalloc->process->word_size != 8) return false;
  jemalloc->root = root.address;
  jemalloc->level_bits = g_bit_storage(length_of(root)) - 1;
  jemalloc->page_bits = ADDRESS_BITS - 2 * jemalloc->level_bits;
  jemalloc->state_mask = is_old ? 3 << 16 : 7 << 17;
  Value record = value_at(extent, 0);
  jemalloc->at_address = member(jemalloc, record, "e_addr").address;
  jemalloc->at_size = member(jemalloc, record, "e_size_esn").address;
  jemalloc->at_bitmap = member(jemalloc, record, "e_slab_data").address;
  return jemalloc->page_bits >= 12 && jemalloc->page_bits <= 16 && jemalloc->at_address &&
         jemalloc->at_size && jemalloc->at_bitmap && read_classes(jemalloc);
}

/* Value, for each. The caller frees the array. */
static GArray *list_arenas(const Jemalloc *jemalloc) {
  GArray *arenas = g_array_new(FALSE, FALSE, sizeof(Value));
  Type *type = type_named(jemalloc, "arena_s");
  uint64_t table = global(jemalloc, "arenas").address;
  for (uint64_t i = 0; type && i < MOST_ARENAS - 1; i++) {
    Value arena = value_at(type, process_word_or_zero(jemalloc->process, table + 8 * i));
    if (arena.address) g_array_append_val(arenas, arena);
  }
  if (!arenas->len) heap_add_doubt(jemalloc->heap, "jemalloc's arenas cannot be read");
  return arenas;
}

/* Each is a stack of blocks that grows down. From 5.3 on, only the low bits of its end are kept. */
static void read_bin(Jemalloc *jemalloc, Value bin) {
  uint64_t head = number(jemalloc, member(jemalloc, bin, "stack_head"));
  uint64_t end = number(jemalloc, member(jemalloc, bin, "avail|low_bits_empty"));
  if (!head) head = end - 8 * (uint64_t)(int32_t)number(jemalloc, member(jemalloc, bin, "ncached"));
  for (uint64_t i = 0; i < (uint16_t)(end - head) / 8U; i++)
    g_hash_table_add(jemalloc->cached,
                     (void *)process_word_or_zero(jemalloc->process, head + 8 * i));
}

static void read_cache(Jemalloc *jemalloc, Value cache) {
  static const char *const lists[] = {"bins|bins_small", "bins_large"};
  Value fast = target(jemalloc, cache, "tcache");
  if (fast.type) cache = fast;
  uint64_t left = number(jemalloc, global(jemalloc, "nhbins"));
  if (!left) left = JEMALLOC_MOST_CLASSES;
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    Value bins = member(jemalloc, cache, lists[i]);
    for (uint64_t j = 0; j < length_of(bins) && left; j++, left--)
      read_bin(jemalloc, element(bins, j));
    uint64_t stack = !i && length_of(bins)
                         ? number(jemalloc, member(jemalloc, element(bins, 0), "stack_head|avail"))
                         : 0;
    if (stack) g_array_append_val(jemalloc->stacks, stack);
  }
}

void jemalloc_read_caches(Jemalloc *jemalloc) {
  if (jemalloc->cached) return;
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(jemalloc->inspector));
  jemalloc->cached = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) arenas = list_arenas(jemalloc);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (const Value, arena, arenas) {
    Value cache = target(jemalloc, *arena, "tcache_ql.qlh_first");
    for (; cache.address && g_hash_table_size(seen) < LONGEST_LIST &&
           g_hash_table_add(seen, (void *)cache.address);
         cache = target(jemalloc, cache, "link.qre_next")) {
      if (!core_holds(jemalloc->process->core, cache.address))
        heap_note_missing(jemalloc->heap, cache.address);
      read_cache(jemalloc, cache);
    }
  }
  if (arenas->len && !g_hash_table_size(seen) && number(jemalloc, global(jemalloc, "opt_tcache")))
    heap_add_doubt(jemalloc->heap, "jemalloc lists no thread's cache, so its blocks count as used");
}

void jemalloc_add_records(Jemalloc *jemalloc) {
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(jemalloc->inspector));
  g_autoptr(GArray) arenas = list_arenas(jemalloc);
  unsigned left = LONGEST_LIST;
  FOR_EACH_ELEMENT (const Value, arena, arenas)
    for (Value block = target(jemalloc, target(jemalloc, *arena, "base"), "blocks");
         block.address && left; block = target(jemalloc, block, "next"), left--)
      heap_add_records(jemalloc->heap,
                       (Range){block.address,
                               block.address + number(jemalloc, member(jemalloc, block, "size"))});
}
