#include "slab.h"

void slab_add_blocks(const Slab *slab, Region *region) {
  for (uint64_t i = 0; i < slab->count; i++)
    region_add_block(region, slab->first + i * slab->size, slab_state(slab, i));
}

static Block block_at(const Slab *slab, const Allocator *allocator, uint64_t index) {
  uint64_t start = slab->first + index * slab->size;
  return index < slab->count
             ? (Block){{start, start + slab->size}, slab_state(slab, index), allocator}
             : (Block){0};
}

bool slab_glance(const Slab *slab, const Allocator *allocator, uint64_t address,
                 Neighbourhood *found) {
  if (!range_contains((Range){slab->first, slab_end(slab)}, address)) return false;
  uint64_t index = (address - slab->first) / slab->size;
  *found = (Neighbourhood){block_at(slab, allocator, index), block_at(slab, allocator, index - 1),
                           .after = block_at(slab, allocator, index + 1)};
  return true;
}
