/* A row of blocks of one size with no headers, as pymalloc and jemalloc deal them out. */
#pragma once

#include "coreinspect/heap/allocator.h"

enum { SLAB_MOST_BLOCKS = 8192 };

typedef struct {
  uint64_t first, size, count;
  uint64_t free[SLAB_MOST_BLOCKS / 64]; /* one bit for each block */
} Slab;

static inline uint64_t slab_end(const Slab *slab) { return slab->first + slab->count * slab->size; }

static inline BlockState slab_state(const Slab *slab, uint64_t index) {
  return slab->free[index / 64] >> index % 64 & 1 ? BLOCK_FREE : BLOCK_USED;
}

static inline void slab_set_free(Slab *slab, uint64_t index) {
  slab->free[index / 64] |= (uint64_t)1 << index % 64;
}

void slab_add_blocks(const Slab *slab, Region *region);
bool slab_glance(const Slab *slab, const Allocator *allocator, uint64_t address,
                 Neighbourhood *found);
