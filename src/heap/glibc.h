/* glibc's malloc, from 2.17 to 2.43. Its records are found by what they hold, so neither symbols
 * nor a version are needed. A chunk is a block and the two words before it: the size of a free
 * chunk that ends there, and its own size with flags. */
#pragma once

#include "coreinspect/heap/allocator.h"

enum { PREVIOUS_IN_USE = 1, IS_MAPPED = 2, IS_OF_THREAD = 4, CHUNK_FLAGS = 7 };
enum { BIN_COUNT = 127, SMALLEST_PAGE = 4096, HUGE_PAGE = 2 << 20 };

/* Region.data is the index of an arena, or this. */
#define NO_ARENA UINT64_MAX

typedef struct {
  Range record;
  uint64_t bins, top;
  uint64_t size; /* what it has from the system */
  bool is_locked, is_scattered;
} Arena;

/* Chunks in a thread's cache or a fast bin count as in use to their neighbours. */
typedef struct {
  uint64_t head;      /* where the first link is */
  uint64_t size;      /* of its chunks, or 0 for any */
  uint64_t count;     /* or 0 if that is not recorded */
  uint64_t cache;     /* the block that has the head; 0 for a fast bin */
  const Arena *arena; /* NULL for a cache */
} FreeList;

typedef struct {
  Heap *heap;
  const HeapInputs *inputs;
  const Process *process;
  Module *libc;
  uint64_t word, alignment, smallest;
  unsigned fast_bin_count;
  GArray *arenas; /* Arena; the main one is first */
  bool has_counters;
  uint64_t break_start;
  Amount mapped;
  uint64_t most_mapped; /* bytes, at any time */
  GArray *lists;        /* FreeList; NULL until they are needed */
  bool masks_links;
  bool lacks_lists; /* so a chunk that starts with a link may be free */
  bool is_salvaged; /* without its main arena */
  bool is_changing; /* a thread was stopped in the middle of it */
} Glibc;

static inline const Arena *glibc_arena(const Glibc *glibc, uint64_t index) {
  return &g_array_index(glibc->arenas, Arena, index);
}

/* The first chunk at or above `address`. */
static inline uint64_t glibc_align(const Glibc *glibc, uint64_t address) {
  return address + (-(address + 2 * glibc->word) & (glibc->alignment - 1));
}

static inline uint64_t chunk_size(uint64_t header) { return header & ~(uint64_t)CHUNK_FLAGS; }

bool range_is_mapped(const Core *core, Range range);
/* The region of an arena that holds the address, or NULL. */
Region *glibc_region_at(const Glibc *glibc, uint64_t address);
/* Damage, unless it may be a change that was under way. `arena` is NULL for a thread's cache. */
void glibc_report(const Glibc *glibc, const Arena *arena, DamageKind kind, uint64_t block);

/* glibc_arenas.c */

/* False if there is no main arena; then `*missing` is where the core lacks libc's data, or 0. */
bool glibc_find_arenas(Glibc *glibc, uint64_t *missing);
/* True if the module has a malloc, and that has taken memory. */
bool glibc_copy_is_used(const Glibc *glibc, const Module *module);
bool glibc_add_arena_region(Glibc *glibc, guint arena, Range range, uint64_t first_chunk);

/* Where the arena at this address ends, or 0. */
uint64_t glibc_arena_end(const Glibc *glibc, uint64_t address);

/* glibc_salvage.c */

void glibc_salvage_heaps(Glibc *glibc);

/* glibc_mapped.c */

/* The block of a mapping that starts at this page. */
bool glibc_read_mapping(const Glibc *glibc, uint64_t page, Region *region);
void glibc_find_mappings(Glibc *glibc);
bool glibc_may_have_unmapped(void *state, uint64_t pointer);

/* glibc_chunks.c */

typedef struct {
  const Glibc *glibc;
  const Region *region;
  const Arena *arena;
  uint64_t last; /* the top chunk, or the furthest that a closing fence can start */
  uint64_t at;   /* the next chunk; 0 at the end */
  bool has_wrong_flag;
} ChunkWalk;

typedef struct {
  uint64_t block;
  BlockState state;
  bool is_damaged;
  DamageKind damage;
} Chunk;

ChunkWalk chunk_walk_start(const Glibc *glibc, const Region *region);
Chunk chunk_walk_next(ChunkWalk *walk);
/* The first place in `range` where sound chunks start, and lead beyond `past`; or 0. */
uint64_t chunk_walk_resume(const ChunkWalk *walk, Range range, uint64_t past);
/* True if both of its links lead to chunks that link back to it. */
bool chunk_is_in_bin(const ChunkWalk *walk, uint64_t chunk);
void glibc_read_region(void *glibc, Region *region);

/* glibc_lists.c */

bool glibc_is_listed(Glibc *glibc, Block block);
/* Once the regions are read. */
void glibc_mark_listed(void *glibc);

/* glibc_glance.c */

bool glibc_glance(void *glibc, uint64_t address, Neighbourhood *found);
