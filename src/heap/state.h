/* What the files of this layer share, apart from the allocators. */
#pragma once

#include <pthread.h>

#include "coreinspect/heap/allocator.h"

/* Ends with NULL. */
extern const Allocator *const known_allocators[];

typedef struct {
  const Allocator *allocator;
  void *state;
} OpenAllocator;

typedef struct {
  Range range;
  Region *region;
} RegionEntry;

struct Heap {
  HeapInputs inputs;
  const Process *process;
  GArray *allocators;    /* OpenAllocator */
  OpenAllocator current; /* the one that is adding regions */
  const char *name;
  char *refusal;
  GPtrArray *regions;
  GArray *outer, *nested; /* RegionEntry, by address */
  Range span;             /* of all regions */
  GArray *records;        /* Range */
  GArray *areas;          /* Area; NULL until they are needed */
  bool is_walked, has_shapes;
  pthread_mutex_t lock; /* of the next two */
  GArray *damage;
  GPtrArray *doubts;
};

void heap_walk(Heap *heap);

/* The first for NULL, and NULL after the last. */
static inline const Segment *segment_after(const Core *core, const Segment *last) {
  return core_segment_from(core, last ? last->range.end : 0);
}

static inline unsigned heap_worker_count(const Heap *heap) { return MAX(heap->inputs.jobs, 1); }

/* Visits the blocks in use, on several threads. Each has one of `workers`, of `size` bytes. */
typedef void (*BlockVisitor)(void *worker, Region *region, Range block);
void heap_visit_blocks(const Heap *heap, bool only_unreached, BlockVisitor visit, void *workers,
                       size_t size);

/* As heap_census, for the blocks that no search has reached. */
GArray *census_of_unreached(Heap *heap);

/* lost.c: the address of each object that no search has reached, and that the collector will never
 * free. The caller frees the array. */
GArray *heap_find_lost(const Heap *heap, const OpenAllocator *collector);

/* shapes.c: one bit for each, in Region.shapes. The lowest wins. */

typedef enum {
  SHAPE_TREE_NODE,
  SHAPE_HASH_NODE,
  SHAPE_HASH_BUCKETS,
  SHAPE_DEQUE,
  SHAPE_STRING,
  SHAPE_VECTOR,
  SHAPE_LIST_NODE,
  SHAPE_OPEN_LIST, /* which ends in null, so its nodes are no std::list's */
} Shape;

void heap_find_shapes(Heap *heap);

/* region.c */

enum { CELLS_IN_GROUP = 16 };
#define NO_PLACE UINT64_MAX

Region *region_create(Region region);
void region_destroy(Region *region);
void region_read(Region *region);
/* A core is mapped without read-ahead, which suits stacks but not a walk. */
void allow_reading_ahead(Bytes bytes);

static inline uint64_t region_address(const Region *region, uint64_t place) {
  return region->blocks.start + (place << region->shift);
}

/* Where the block that holds `place` starts. Every region has one at place 0. */
static inline uint64_t region_start_of(const Region *region, uint64_t place) {
  size_t cell = place / 64;
  uint64_t starts = region->cells[cell].starts & UINT64_MAX >> (63 - place % 64);
  while (!starts) {
    cell = cell % CELLS_IN_GROUP ? cell - 1 : region->earlier[cell / CELLS_IN_GROUP];
    starts = region->cells[cell].starts;
  }
  return cell * 64 + 63 - __builtin_clzll(starts);
}

/* The next start above `place`, or NO_PLACE. */
static inline uint64_t region_next_start(const Region *region, uint64_t place) {
  size_t cell = place / 64;
  uint64_t starts = region->cells[cell].starts & (UINT64_MAX - 1) << place % 64;
  while (!starts) {
    if (++cell == region->cell_count) return NO_PLACE;
    starts = region->cells[cell].starts;
  }
  return cell * 64 + __builtin_ctzll(starts);
}

/* Of the block that starts at `place`, if `next` is the next start. */
static inline Range region_range(const Region *region, uint64_t place, uint64_t next) {
  return (Range){region_address(region, place), next == NO_PLACE
                                                    ? region->blocks.end
                                                    : region_address(region, next) - region->gap};
}

static inline Block region_block(const Region *region, uint64_t place) {
  return (Block){region_range(region, place, region_next_start(region, place)),
                 region_state(region, place), region->allocator};
}

/* Finds blocks for one thread, and remembers the last region. */
typedef struct {
  const Heap *heap;
  Region *region;
  uint64_t place;
} Finder;

/* Moves to the block in use that holds `address`, or that ends there. */
HOT_INLINE bool finder_seek(Finder *finder, uint64_t address) {
  const Heap *heap = finder->heap;
  if (address - heap->span.start >= heap->span.end - heap->span.start) return false;
  Region *region = finder->region;
  if (!region || !range_contains(region->blocks, address) ||
      (heap->nested->len && !region->allocator->is_nested))
    region = heap_region_at(heap, address);
  if (!region || !range_contains(region->blocks, address)) return false;
  finder->region = region;
  finder->place = region_start_of(region, region_place(region, address));
  return region_state(region, finder->place) == BLOCK_USED;
}
