/* The singly linked lists of free chunks: each thread's cache, and each arena's fast bins. */
#include "coreinspect/image/symbols.h"
#include "coreinspect/value/tls.h"
#include "glibc.h"
#include "state.h"

enum { SMALL_BINS = 64, LARGEST_SMALL = 1040, LINK_SHIFT = 12 };

/* A cache has a counter for each list, and then their heads. From 2.42 they count free room. */
static const struct CacheLayout {
  unsigned lists, counter_size;
} layouts[] = {{SMALL_BINS, 1}, {SMALL_BINS, 2}, {SMALL_BINS + 12, 2}};

static const struct CacheLayout *layout_for(const Glibc *glibc, uint64_t usable) {
  for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
    if (usable - layouts[i].lists * (layouts[i].counter_size + glibc->word) < glibc->smallest)
      return &layouts[i];
  return NULL;
}

static uint64_t size_of_block(const Glibc *glibc, uint64_t block) {
  return block % glibc->alignment == 0 && glibc_region_at(glibc, block)
             ? chunk_size(process_word_or_zero(glibc->process, block - glibc->word))
             : 0;
}

/* Appends the lists of the cache that `block` is, if no more than `tolerated` of them are unsound.
 */
static bool read_cache(const Glibc *glibc, uint64_t block, unsigned tolerated, GArray *lists) {
  const struct CacheLayout *layout = layout_for(glibc, size_of_block(glibc, block) - glibc->word);
  if (!layout) return false;
  uint64_t heads = layout->lists * layout->counter_size;
  uint64_t size = heads + layout->lists * glibc->word;
  Bytes cache = core_view(glibc->process->core, block, size);
  if (cache.size < size) return false;
  bool counts_room = layout->lists > SMALL_BINS;
  uint64_t empty = 0;
  for (unsigned i = 0; counts_room && i < layout->lists; i++)
    empty = MAX(empty, bytes_uint(cache, i * layout->counter_size, layout->counter_size));
  if (counts_room && !empty) return false;
  guint before = lists->len;
  unsigned unsound = 0;
  for (unsigned i = 0; i < layout->lists && unsound <= tolerated; i++) {
    uint64_t counter = bytes_uint(cache, i * layout->counter_size, layout->counter_size);
    uint64_t first = word_at(cache, heads + i * glibc->word);
    FreeList list = {block + heads + i * glibc->word,
                     i < SMALL_BINS ? glibc->smallest + i * glibc->alignment : 0,
                     counts_room ? 0 : counter, .cache = block};
    if (first) g_array_append_val(lists, list);
    /* In a static program, the thread-local may be the program's own. */
    if (first && counter == empty && glibc->libc == glibc->process->executable)
      unsound += tolerated;
    /* For a cache that a thread-local points to, an aligned head is proof enough. */
    unsound += !first != (counter == empty) ||
               (first && (tolerated ? first % glibc->alignment
                                    : list.size && size_of_block(glibc, first) != list.size));
  }
  if (unsound > tolerated) g_array_set_size(lists, before);
  return unsound <= tolerated;
}

/* One of libc's thread-locals points to the thread's cache. A static program has libc's after its
 * own, so the search runs backwards. */
static void find_cache(Glibc *glibc, const Thread *thread) {
  enum { TOLERATED = 4, MOST_SEARCHED = 1024 };
  const GElf_Phdr *tls = module_header(glibc->libc, PT_TLS);
  uint64_t start = 0;
  Absence absence = tls_block(glibc->inputs->inspector, thread, glibc->libc, &start);
  if (!absence) absence = process_read_word(glibc->process, start, &(uint64_t){0});
  /* If it is absent for another reason, the walk still finds the cache. */
  glibc->lacks_lists |= absence == ABSENT_TRUNCATED || absence == ABSENT_LEFT_OUT;
  if (absence) return;
  /* From 2.42 the pointer has an initializer, so it lies in .tdata and not in .tbss. */
  const uint64_t ends[] = {tls->p_memsz, tls->p_filesz};
  for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
    uint64_t end = (start + ends[i]) & -glibc->word;
    for (uint64_t at = end; at > start && end - at < MOST_SEARCHED; at -= glibc->word) {
      uint64_t block = process_word_or_zero(glibc->process, at - glibc->word);
      if (!read_cache(glibc, block, TOLERATED, glibc->lists)) continue;
      g_array_append_vals(glibc->lists, &(FreeList){.cache = block}, 1);
      return;
    }
  }
}

/* In a fast bin, links lead to chunks. */
static uint64_t block_of_link(const Glibc *glibc, const FreeList *list, uint64_t link) {
  return link && !list->cache ? link + 2 * glibc->word : link;
}

static uint64_t first_block(const Glibc *glibc, const FreeList *list) {
  return block_of_link(glibc, list, process_word_or_zero(glibc->process, list->head));
}

static uint64_t next_block(const Glibc *glibc, const FreeList *list, uint64_t block, bool masks) {
  uint64_t link = process_word_or_zero(glibc->process, block);
  return block_of_link(glibc, list, masks ? link ^ block >> LINK_SHIFT : link);
}

/* From 2.32 a link is masked with its own address. A link that was zeroed looks like a plain one,
 * but chance makes no masked one. */
static bool shows_masked_links(const Glibc *glibc) {
  enum { ENOUGH = 32 };
  unsigned asked = 0;
  FOR_EACH_ELEMENT (const FreeList, list, glibc->lists) {
    uint64_t block = first_block(glibc, list);
    if (!block || !list->size) continue;
    uint64_t next = next_block(glibc, list, block, true);
    if (!next || size_of_block(glibc, next) == list->size) return true;
    if (++asked == ENOUGH) break;
  }
  return module_find_symbol(glibc->libc, "__libc_single_threaded", &(Symbol){0});
}

static void find_lists(Glibc *glibc) {
  if (glibc->lists) return;
  glibc->lists = g_array_new(FALSE, FALSE, sizeof(FreeList));
  FOR_EACH_ELEMENT (const Thread, thread, glibc->process->core->threads) find_cache(glibc, thread);
  FOR_EACH_ELEMENT (const Arena, arena, glibc->arenas) {
    uint64_t heads = arena->bins - (2 + glibc->fast_bin_count) * glibc->word;
    for (unsigned i = 0; i < glibc->fast_bin_count; i++) {
      FreeList list = {heads + i * glibc->word, (2 + i) * 2 * glibc->word, .arena = arena};
      g_array_append_val(glibc->lists, list);
    }
  }
  glibc->masks_links = shows_masked_links(glibc);
}

bool glibc_is_listed(Glibc *glibc, Block block) {
  enum { MOST_STEPS = 1 << 14 };
  uint64_t size = block_size(block) + glibc->word;
  unsigned steps = 0;
  find_lists(glibc);
  FOR_EACH_ELEMENT (const FreeList, list, glibc->lists) {
    if (list->size ? list->size != size : size < LARGEST_SMALL) continue;
    for (uint64_t at = first_block(glibc, list); at && steps++ < MOST_STEPS;
         at = next_block(glibc, list, at, glibc->masks_links)) {
      if (at == block.range.start) return true;
      if (!glibc_region_at(glibc, at)) break;
    }
  }
  return false;
}

static void mark_list(Glibc *glibc, const FreeList *list) {
  const Core *core = glibc->process->core;
  uint64_t owner = list->cache ? list->cache : list->head; /* of the link that is followed */
  uint64_t count = 0;
  for (uint64_t at = first_block(glibc, list); at; count++) {
    /* From 2.43 a cache may keep a mapped block. */
    const RegionEntry *entry = ranges_find(glibc->heap->outer, at);
    Region *region = entry && entry->region->state == glibc ? entry->region : NULL;
    Block block = {.state = BLOCK_USED};
    if (region && range_contains(region->blocks, at))
      block = region_block(region, region_start_of(region, region_place(region, at)));
    if (block.state == BLOCK_UNREAD ||
        (core_segment_at(core, at) && !core_view(core, at, 1).size)) {
      glibc->lacks_lists = true;
      return;
    }
    if (!region || block.range.start != at) {
      glibc_report(glibc, list->arena, DAMAGE_LINK, owner);
      return;
    }
    if (block.state != BLOCK_USED) {
      glibc_report(glibc, list->arena, DAMAGE_DOUBLE_FREE, at);
      return;
    }
    if (list->size && block_size(block) + glibc->word != list->size)
      glibc_report(glibc, list->arena, DAMAGE_HEADER, at);
    region_set_state(region, at, BLOCK_FREE);
    owner = at;
    at = next_block(glibc, list, at, glibc->masks_links);
  }
  if (count < list->count) glibc_report(glibc, list->arena, DAMAGE_LINK, owner);
}

static void mark_cache(const Glibc *glibc, uint64_t block) {
  Region *region = glibc_region_at(glibc, block);
  if (range_contains(region->blocks, block) &&
      region_state(region, region_place(region, block)) == BLOCK_USED)
    region_set_state(region, block, BLOCK_INTERNAL);
}

/* Threads that a fork has left behind still have caches, and no thread-local leads to those. */
static void find_other_caches(Glibc *glibc, const Region *region) {
  for (uint64_t place = 0, next = 0; place != NO_PLACE; place = next) {
    Range block = region_range(region, place, next = region_next_start(region, place));
    if (block.end - block.start < SMALL_BINS * glibc->word || region_state(region, place)) continue;
    guint before = glibc->lists->len;
    if (read_cache(glibc, block.start, 0, glibc->lists) && glibc->lists->len > before)
      mark_cache(glibc, block.start);
  }
}

static bool may_be_link(const Glibc *glibc, uint64_t link, uint64_t size) {
  const Core *core = glibc->process->core;
  return !link || size_of_block(glibc, link) == size ||
         size_of_block(glibc, link + 2 * glibc->word) == size ||
         (link % glibc->word == 0 && core_writable_segment_at(core, link) &&
          !ranges_find(core->mappings, link) && !core_view(core, link, 1).size);
}

/* Keeps the count of blocks in use a lower bound. */
static void set_aside_if_linked(void *worker, Region *region, Range block) {
  const Glibc *glibc = worker;
  uint64_t size = block.end - block.start + glibc->word;
  uint64_t link = 0;
  if (region->state == glibc && size <= LARGEST_SMALL &&
      (layout_for(glibc, block.end - block.start) ||
       !region_read_word(region, block.start, &link) ||
       may_be_link(glibc, link ^ block.start >> LINK_SHIFT, size) ||
       (!glibc->masks_links && may_be_link(glibc, link, size))))
    region_set_state(region, block.start, BLOCK_UNREAD);
}

void glibc_mark_listed(void *state) {
  Glibc *glibc = state;
  find_lists(glibc);
  FOR_EACH_ELEMENT (const FreeList, list, glibc->lists)
    if (!list->head) mark_cache(glibc, list->cache);
  guint known = glibc->lists->len;
  for (guint i = 0; i < known; i++) mark_list(glibc, &g_array_index(glibc->lists, FreeList, i));
  FOR_EACH_POINTER (const Region, region, glibc->heap->regions)
    if (region->state == glibc && region->data != NO_ARENA) find_other_caches(glibc, region);
  glibc->masks_links = shows_masked_links(glibc);
  for (guint i = known; i < glibc->lists->len; i++)
    mark_list(glibc, &g_array_index(glibc->lists, FreeList, i));
  if (!glibc->lacks_lists) return;
  heap_add_doubt(glibc->heap, "not all lists of free blocks could be followed");
  heap_visit_blocks(glibc->heap, false, set_aside_if_linked, glibc, 0);
}
