/* Whether CPython uses its pools, and the blocks in each. */
#include "pymalloc.h"

#include "coreinspect/image/symbols.h"

enum { POOL_HEADER = 48, AT_FREE_LIST = 8, AT_ARENA_INDEX = 32, DEBUG_GUARD = 16 };

#define UNSOUND_POOL "a pool of Python's is damaged, or was being changed"

extern const Allocator allocator_pymalloc;

typedef struct {
  uint64_t used, free_list, arena_index, size, carved;
} PoolHeader;

static bool read_header(const Pymalloc *pymalloc, uint64_t pool, PoolHeader *header) {
  Bytes bytes = core_view(pymalloc->process->core, pool, POOL_HEADER);
  Cursor cursor = cursor_at(bytes, AT_ARENA_INDEX);
  *header = (PoolHeader){bytes_uint(bytes, 0, 4), .free_list = bytes_uint(bytes, AT_FREE_LIST, 8)};
  header->arena_index = cursor_uint(&cursor, 4);
  header->size = (cursor_uint(&cursor, 4) + 1) * PYMALLOC_ALIGNMENT;
  uint64_t next = cursor_uint(&cursor, 4);
  header->carved = (next - POOL_HEADER) / header->size;
  return cursor_uint(&cursor, 4) == pymalloc->pool_size - header->size && !cursor.failed &&
         header->size <= PYMALLOC_LARGEST && next <= pymalloc->pool_size && next > POOL_HEADER &&
         (next - POOL_HEADER) % header->size == 0 && header->used <= header->carved;
}

int64_t pool_arena_index(const Pymalloc *pymalloc, uint64_t pool) {
  PoolHeader header;
  return read_header(pymalloc, pool, &header) ? (int64_t)header.arena_index : -1;
}

typedef struct {
  Slab slab;
  bool is_whole; /* its list of free blocks, which then agrees with its count */
  Damage damage; /* of block 0 if there is none */
} Pool;

/* A block that is freed twice leads back to itself. */
static uint64_t follow_free_list(const Pymalloc *pymalloc, uint64_t link, Pool *pool) {
  Slab *slab = &pool->slab;
  uint64_t count = 0;
  for (uint64_t last = 0; link; count++) {
    uint64_t index = (link - slab->first) / slab->size;
    bool is_block = index < slab->count && link == slab->first + index * slab->size;
    if (!is_block || slab_state(slab, index) == BLOCK_FREE) {
      pool->damage = is_block ? (Damage){DAMAGE_DOUBLE_FREE, link} : (Damage){DAMAGE_LINK, last};
      break;
    }
    slab_set_free(slab, index);
    last = link;
    link = process_word_or_zero(pymalloc->process, link);
  }
  return count;
}

static bool read_pool(const Pymalloc *pymalloc, uint64_t address, Pool *pool) {
  PoolHeader header;
  if (!read_header(pymalloc, address, &header)) return false;
  *pool = (Pool){.slab = {address + POOL_HEADER, header.size, .count = header.carved}};
  pool->is_whole =
      follow_free_list(pymalloc, header.free_list, pool) + header.used == header.carved;
  return true;
}

static void add_pool(const Pymalloc *pymalloc, Region *region, uint64_t address) {
  uint64_t end = address + pymalloc->pool_size;
  uint64_t held = region_view(region, address, pymalloc->pool_size).size;
  bool is_held = held == pymalloc->pool_size;
  Pool pool;
  if (!is_held || !read_pool(pymalloc, address, &pool)) {
    region_add_block(region, address, BLOCK_UNREAD);
    /* A header that is only half set up has no large number. */
    if (is_held &&
        process_uint_or_zero(pymalloc->process, address + POOL_HEADER - 4, 4) > pymalloc->pool_size)
      heap_add_damage(pymalloc->heap, DAMAGE_HEADER, address);
    else if (is_held)
      heap_add_doubt(pymalloc->heap, UNSOUND_POOL);
    else
      heap_note_missing(pymalloc->heap, address + held);
    return;
  }
  if (pool.damage.block)
    heap_add_damage(pymalloc->heap, pool.damage.kind, pool.damage.block);
  else if (!pool.is_whole)
    heap_add_doubt(pymalloc->heap, UNSOUND_POOL);
  region_add_block(region, address, BLOCK_INTERNAL);
  slab_add_blocks(&pool.slab, region);
  uint64_t rest = slab_end(&pool.slab);
  if (rest < end)
    region_add_block(region, rest, end - rest < pool.slab.size ? BLOCK_INTERNAL : BLOCK_FREE);
}

static void read_arena(void *state, Region *region) {
  const Pymalloc *pymalloc = state;
  uint64_t pool = region->blocks.start;
  for (; pool < MIN(region->data, region->limit); pool += pymalloc->pool_size)
    add_pool(pymalloc, region, pool);
  region_add_block(region, pool, pool < region->data ? BLOCK_UNREAD : BLOCK_FREE);
}

static bool glance(void *state, uint64_t address, Neighbourhood *found) {
  const Pymalloc *pymalloc = state;
  Pool pool;
  if (!pymalloc->has_pools || !read_pool(pymalloc, address & -pymalloc->pool_size, &pool) ||
      !slab_glance(&pool.slab, &allocator_pymalloc, address, found))
    return false;
  found->is_damaged = pool.damage.block == found->block.range.start;
  found->damage = pool.damage.kind;
  return true;
}

static bool is_free_threaded(const Process *process) {
  enum { AT_FLAG = 16 };
  Symbol runtime;
  return process_find_export(process, "_PyRuntime", &runtime) &&
         bytes_start_with(core_view(process->core, runtime.address, AT_FLAG), "xdebugpy") &&
         process_word_or_zero(process, runtime.address + AT_FLAG);
}

/* The sample shows where objects are put, and whether debug hooks have marked it as one. */
static void examine_sample(Pymalloc *pymalloc) {
  enum { COLLECTOR_HEADER = 16 };
  const Process *process = pymalloc->process;
  uint64_t sample = pymalloc->sample;
  uint64_t pool = sample & -pymalloc->pool_size;
  pymalloc->has_pools = !core_holds(process->core, pool) || pool_arena_index(pymalloc, pool) >= 0;
  if (bytes_start_with(core_view(process->core, sample - COLLECTOR_HEADER - 8, 8), "o\xfd\xfd\xfd"))
    pymalloc->guard = DEBUG_GUARD;
  Symbol newer;
  if (pymalloc->has_pools || heap_glance(pymalloc->heap, sample, &(Neighbourhood){0})) return;
  heap_decline(pymalloc->heap,
               process_find_export(process, "PyLong_AsInt", &newer) ? "mimalloc" : "Python's own",
               "Python was set to keep its objects neither in its pools nor in malloc's heap");
}

static void *open_pymalloc(Heap *heap, const HeapInputs *inputs) {
  enum { MANAGED_WEAK_LIST = 1 << 3, MANAGED_DICT = 1 << 4 };
  const Process *process = inspector_process(inputs->inspector);
  Symbol type;
  Symbol function;
  Symbol newer;
  if (!process_find_export(process, "PyType_Type", &type) ||
      !process_find_export(process, "PyObject_Malloc", &function))
    return NULL;
  if (process->word_size != 8 || !process_find_export(process, "PyConfig_Clear", &newer))
    heap_decline(heap, "pymalloc", "Python's pools are read from 3.8 on, and with 64-bit words");
  else if (is_free_threaded(process))
    heap_decline(heap, "mimalloc", "free-threaded Python keeps its objects in mimalloc");
  if (heap_refusal(heap)) return NULL;
  Pymalloc *pymalloc = g_new0(Pymalloc, 1);
  pymalloc->heap = heap;
  pymalloc->process = process;
  pymalloc->runtimes = inputs->runtimes;
  pymalloc->module = function.module;
  pymalloc->type_type = type.address;
  /* These functions came with 3.10 and 3.11. */
  pymalloc->pool_size = process_find_export(process, "PyGC_IsEnabled", &newer) ? 16384 : 4096;
  if (process_find_export(process, "PyType_GetQualName", &newer))
    pymalloc->flags_of_preheader = MANAGED_WEAK_LIST | MANAGED_DICT;
  pymalloc->sample = pymalloc_find_sample(process);
  examine_sample(pymalloc);
  return pymalloc;
}

const Allocator allocator_pymalloc = {
    .name = "pymalloc",
    .is_nested = true,
    .open = open_pymalloc,
    .close = g_free,
    .glance = glance,
    .survey = pymalloc_add_arenas,
    .read_region = read_arena,
    .type_of = pymalloc_type_of,
    .type_name = pymalloc_type_name,
    .weak_bytes = pymalloc_weak_bytes,
    .references = pymalloc_references,
};
