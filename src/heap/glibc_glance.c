/* The block at one address, from a short walk. */
#include "glibc.h"

enum { REACH = 256 << 10 };

static Block block_until(const ChunkWalk *walk, Chunk chunk) {
  uint64_t end = walk->at ? walk->at + walk->glibc->word : walk->region->blocks.end;
  return (Block){{chunk.block, end}, chunk.state, walk->region->allocator};
}

/* A free chunk may be too long to walk into. Those of over 64 KiB are in the last bins, or still
 * in the first. Returns the one that holds the address, or 0. */
static uint64_t find_long_free_chunk(const ChunkWalk *walk, uint64_t address) {
  enum { FIRST_LONG_BIN = 119, MOST_STEPS = 64 };
  const Process *process = walk->glibc->process;
  uint64_t word = walk->glibc->word;
  if (walk->last == walk->arena->top && address >= walk->last + word) return walk->last;
  for (unsigned bin = 0; bin < BIN_COUNT && walk->arena->bins;
       bin = bin ? bin + 1 : FIRST_LONG_BIN) {
    uint64_t head = walk->arena->bins + 2 * word * bin - 2 * word;
    uint64_t chunk = process_word_or_zero(process, head + 2 * word);
    for (unsigned i = 0; chunk && chunk != head && i < MOST_STEPS; i++) {
      if (address - (chunk + word) < chunk_size(process_word_or_zero(process, chunk + word)))
        return range_contains(walk->region->range, chunk) && chunk_is_in_bin(walk, chunk) ? chunk
                                                                                          : 0;
      chunk = process_word_or_zero(process, chunk + 2 * word);
    }
  }
  return 0;
}

static bool walk_to(ChunkWalk walk, uint64_t address, Neighbourhood *found) {
  *found = (Neighbourhood){0};
  while (walk.at && walk.at + walk.glibc->word <= address) {
    Chunk chunk = chunk_walk_next(&walk);
    *found = (Neighbourhood){block_until(&walk, chunk), found->block,
                             .is_damaged = chunk.is_damaged, .damage = chunk.damage};
  }
  if (walk.at) {
    Chunk chunk = chunk_walk_next(&walk);
    found->after = block_until(&walk, chunk);
  }
  return found->block.allocator;
}

static bool glance_in_arena(Glibc *glibc, Region region, uint64_t address, Neighbourhood *found) {
  region.limit = MIN(region.limit, address + REACH);
  ChunkWalk walk = chunk_walk_start(glibc, &region);
  bool is_far = address > walk.at + REACH;
  if (is_far) walk.at = chunk_walk_resume(&walk, (Range){address - REACH, address}, 0);
  bool is_found = walk_to(walk, address, found);
  walk.at = is_far ? find_long_free_chunk(&walk, address) : 0;
  if (walk.at && found->block.range.start != walk.at + 2 * glibc->word)
    is_found = walk_to(walk, address, found);
  found->is_inferred = is_far && !walk.at;
  /* Old headers inside a long block look the same, but their bins have forgotten them. */
  if (found->is_inferred && found->block.state == BLOCK_FREE &&
      !chunk_is_in_bin(&walk, found->block.range.start - 2 * glibc->word))
    found->block.state = BLOCK_UNREAD;
  Block *blocks[] = {&found->before, &found->block, &found->after};
  for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
    if (blocks[i]->allocator && blocks[i]->state == BLOCK_USED &&
        glibc_is_listed(glibc, *blocks[i]))
      blocks[i]->state = BLOCK_FREE;
  return is_found;
}

bool glibc_glance(void *glibc, uint64_t address, Neighbourhood *found) {
  extern const Allocator allocator_glibc;
  const Region *region = glibc_region_at(glibc, address);
  if (region) return glance_in_arena(glibc, *region, address, found);
  Region mapping;
  if (!glibc_read_mapping(glibc, (address - 1) & -(uint64_t)SMALLEST_PAGE, &mapping)) return false;
  *found = (Neighbourhood){{mapping.blocks, BLOCK_USED, &allocator_glibc}, .is_inferred = true};
  return true;
}
