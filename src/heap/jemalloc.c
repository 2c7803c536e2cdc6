/* Finds jemalloc, and the blocks in its extents. */
#include "jemalloc.h"

#include "coreinspect/lang/native/frame_traits.h"

enum { ALIGNMENT = 8, LARGEST_REGION = 64 << 20, CLASS_SHIFT = 48 };

#define UNSOUND_EXTENT "an extent of jemalloc's is damaged, or was being changed"

extern const Allocator allocator_jemalloc;

typedef struct {
  Range range;
  uint64_t record, address, class;
  bool is_slab, is_active;
} Extent;

/* If the core lacks a record, not even the size of what is missing is known, so the heap is
 * declined. */
static uint64_t read_record(const Jemalloc *jemalloc, uint64_t address) {
  uint64_t word = 0;
  Absence absence = process_read_word(jemalloc->process, address, &word);
  if (absence == ABSENT_UNMAPPED)
    heap_add_doubt(jemalloc->heap, UNSOUND_EXTENT);
  else if (absence)
    heap_decline(jemalloc->heap, "jemalloc", "the allocator's records are missing, since %s",
                 missing_memory_reason(absence));
  return word;
}

static uint64_t leaf_for(const Jemalloc *jemalloc, uint64_t address) {
  uint64_t index = address >> (jemalloc->page_bits + jemalloc->level_bits);
  return index >> jemalloc->level_bits ? 0 : read_record(jemalloc, jemalloc->root + 8 * index);
}

/* The tree has every page of a slab, and the first and the last of other extents. */
static bool find_extent(const Jemalloc *jemalloc, uint64_t address, Extent *extent) {
  enum { FLAG_BITS = 63 };
  uint64_t page = (uint64_t)1 << jemalloc->page_bits;
  uint64_t leaf = leaf_for(jemalloc, address);
  uint64_t index = address / page % ((uint64_t)1 << jemalloc->level_bits);
  uint64_t entry = leaf ? read_record(jemalloc, leaf + 8 * index) : 0;
  uint64_t record = entry & (((uint64_t)1 << CLASS_SHIFT) - 1 - FLAG_BITS);
  if (!record) return false;
  uint64_t start = read_record(jemalloc, record + jemalloc->at_address);
  uint64_t size = read_record(jemalloc, record + jemalloc->at_size) & -page;
  *extent = (Extent){{start & -page, (start & -page) + size},
                     record,
                     start,
                     entry >> CLASS_SHIFT & (JEMALLOC_MOST_CLASSES - 1),
                     entry & 1,
                     !(read_record(jemalloc, record) & jemalloc->state_mask)};
  return extent->range.end > extent->range.start && range_contains(extent->range, address);
}

/* A large block, or a free extent, is a slab of one. False if the extent is being changed. */
static bool read_slab(const Jemalloc *jemalloc, const Extent *extent, Slab *slab) {
  uint64_t room = extent->range.end - extent->range.start;
  if (!extent->is_active) {
    *slab = (Slab){extent->range.start, room, 1, {1}};
    return true;
  }
  uint64_t size = jemalloc->sizes[extent->class];
  *slab = extent->is_slab
              ? (Slab){extent->address, size, .count = jemalloc->counts[extent->class]}
              : (Slab){extent->address, MIN(size, room - jemalloc->large_pad), .count = 1};
  return slab->size && slab->size <= room && slab->count && slab->count <= SLAB_MOST_BLOCKS &&
         slab_end(slab) <= extent->range.end &&
         (!extent->is_slab ||
          !process_read_words(jemalloc->process, extent->record + jemalloc->at_bitmap, slab->free,
                              (slab->count + 63) / 64));
}

static bool glance(void *state, uint64_t address, Neighbourhood *found) {
  enum { PAGES_BACK = 256 };
  Jemalloc *jemalloc = state;
  Extent extent = {0};
  Slab slab;
  for (uint64_t back = 0; back < PAGES_BACK; back++)
    if (find_extent(jemalloc, address - (back << jemalloc->page_bits), &extent)) break;
  if (!range_contains(extent.range, address) || !read_slab(jemalloc, &extent, &slab)) return false;
  jemalloc_read_caches(jemalloc);
  for (uint64_t i = 0; i < slab.count; i++)
    if (g_hash_table_contains(jemalloc->cached, (void *)(slab.first + i * slab.size)))
      slab_set_free(&slab, i);
  return slab_glance(&slab, &allocator_jemalloc, address, found);
}

static void add_region(const Jemalloc *jemalloc, Range range) {
  if (range.end > range.start)
    heap_add_region(jemalloc->heap, (Region){range, range, .alignment = ALIGNMENT});
}

/* Its background threads are always inside, and mostly asleep. */
static bool is_inside(const Jemalloc *jemalloc, const Stack *stack) {
  enum { DEEPEST = 16 };
  bool has_entered = false;
  for (guint i = 0; i < MIN(stack->frames->len, DEEPEST); i++) {
    const Frame *frame = stack_frame(stack, i);
    if (frame->site->module != jemalloc->module) continue;
    if (frame_is_named(frame, "background_")) return false;
    const char *name = frame_name(frame);
    has_entered |= jemalloc->module != jemalloc->process->executable || frame_is_of_malloc(frame) ||
                   (name && g_str_has_prefix(name, jemalloc->prefix));
  }
  return has_entered;
}

/* Extents that follow each other make one region. */
static void survey(void *state) {
  Jemalloc *jemalloc = state;
  const Core *core = jemalloc->process->core;
  uint64_t page = (uint64_t)1 << jemalloc->page_bits;
  Range run = {0};
  uint64_t at = 0;
  for (const Segment *segment; (segment = core_segment_from(core, at));) {
    at = MAX(at, segment->range.start);
    uint64_t leaf = segment->flags & PF_W ? leaf_for(jemalloc, at) : 0;
    Extent extent;
    if (!leaf) {
      at = MIN(segment->range.end - 1, at | ((page << jemalloc->level_bits) - 1)) + 1;
    } else if (!find_extent(jemalloc, at, &extent)) {
      at += page;
    } else {
      if (extent.range.start != run.end || extent.range.end - run.start > LARGEST_REGION) {
        add_region(jemalloc, run);
        run.start = extent.range.start;
      }
      at = run.end = extent.range.end;
    }
    if (!at) break;
  }
  add_region(jemalloc, run);
  FOR_EACH_POINTER (const Stack, stack, jemalloc->threads)
    if (is_inside(jemalloc, stack))
      heap_add_doubt(jemalloc->heap,
                     "a thread is inside jemalloc, so its blocks may be miscounted");
  jemalloc_add_records(jemalloc);
  jemalloc_read_caches(jemalloc);
}

static void read_region(void *state, Region *region) {
  const Jemalloc *jemalloc = state;
  uint64_t at = region->blocks.start;
  for (Extent extent; at < region->limit && find_extent(jemalloc, at, &extent);
       at = extent.range.end) {
    Slab slab;
    if (!read_slab(jemalloc, &extent, &slab)) {
      region_add_block(region, at, BLOCK_UNREAD);
      heap_add_doubt(jemalloc->heap, UNSOUND_EXTENT);
      continue;
    }
    if (extent.is_active && !core_holds(region->core, extent.range.end - 1))
      heap_note_missing(jemalloc->heap, extent.range.end - 1);
    if (slab.first > at) region_add_block(region, at, BLOCK_INTERNAL);
    slab_add_blocks(&slab, region);
    if (slab_end(&slab) < extent.range.end)
      region_add_block(region, slab_end(&slab), BLOCK_INTERNAL);
  }
  region_add_block(region, at, BLOCK_UNREAD);
}

static void set_state(const Jemalloc *jemalloc, uint64_t address, BlockState state) {
  Neighbourhood found;
  if (heap_find(jemalloc->heap, address, &found) && found.block.state == BLOCK_USED &&
      found.block.allocator == &allocator_jemalloc)
    region_set_state(heap_region_at(jemalloc->heap, address), found.block.range.start, state);
}

/* To an arena, what a thread's cache holds is still in use. */
static void finish(void *state) {
  const Jemalloc *jemalloc = state;
  GHashTableIter blocks;
  g_hash_table_iter_init(&blocks, jemalloc->cached);
  for (void *block; g_hash_table_iter_next(&blocks, &block, NULL);)
    set_state(jemalloc, (uint64_t)block, BLOCK_FREE);
  FOR_EACH_ELEMENT (const uint64_t, stack, jemalloc->stacks)
    set_state(jemalloc, *stack, BLOCK_INTERNAL);
}

static void close_jemalloc(void *state) {
  Jemalloc *jemalloc = state;
  g_free(jemalloc->prefix);
  g_clear_pointer(&jemalloc->cached, g_hash_table_unref);
  g_array_unref(jemalloc->stacks);
  g_free(jemalloc);
}

#define MARK "opt_narenas"

static bool take_prefix(const Symbol *symbol, void *state) {
  Jemalloc *jemalloc = state;
  if (symbol->kind != SYMBOL_DATA || !g_str_has_suffix(symbol->name, MARK)) return false;
  jemalloc->module = symbol->module;
  jemalloc->prefix = g_strndup(symbol->name, strlen(symbol->name) - strlen(MARK));
  /* It is set when jemalloc starts, which one that is only linked in never does. */
  jemalloc->has_started = process_uint_or_zero(jemalloc->process, symbol->address, 4) ||
                          !core_holds(jemalloc->process->core, symbol->address);
  return true;
}

/* A program may call it by a name of its own, such as je_malloc, beside the C library's malloc. */
static void *open_jemalloc(Heap *heap, const HeapInputs *inputs) {
  const Process *process = inspector_process(inputs->inspector);
  Jemalloc *jemalloc = g_new0(Jemalloc, 1);
  *jemalloc = (Jemalloc){heap, inputs->inspector, process, inputs->stacks,
                         .stacks = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
  FOR_EACH_POINTER (Module, module, process->modules)
    if (!jemalloc->module && (module == process->executable || strstr(module->name, "jemalloc")))
      module_search_symbols(module, MARK, take_prefix, jemalloc);
  if (jemalloc->has_started && jemalloc_read_layout(jemalloc)) return jemalloc;
  if (jemalloc->has_started)
    heap_decline(heap, "jemalloc",
                 "the allocator is jemalloc, in %s, which has no DWARF or is older than 5.1",
                 jemalloc->module->name);
  close_jemalloc(jemalloc);
  return NULL;
}

const Allocator allocator_jemalloc = {
    .name = "jemalloc",
    .open = open_jemalloc,
    .close = close_jemalloc,
    .glance = glance,
    .survey = survey,
    .read_region = read_region,
    .finish = finish,
};
