/* A stretch of memory that is cut into blocks. It takes half a byte for each place where a block
 * could start, however many blocks there are. */
#pragma once

#include "coreinspect/heap/heap.h"

/* One bit in each word for each of 64 places. */
typedef struct {
  uint64_t starts, state[2], reached;
} Cell;

typedef struct {
  Range range;        /* all that the allocator has here */
  Range blocks;       /* from the first block's start to the last one's end */
  unsigned alignment; /* a power of two that divides the distances of blocks; 0 if there is one */
  unsigned gap;       /* from the end of a block to the start of the next */
  uint64_t data;      /* the allocator's */

  /* The rest is set by the heap. */
  const Allocator *allocator;
  void *state; /* the allocator's */
  const Core *core;
  uint64_t limit; /* a long walk may stop here, and add the rest as BLOCK_UNREAD */
  Bytes view;     /* of `range` from its start, once it is read, as far as it lies together */
  bool is_read;
  guint index;
  unsigned shift;
  size_t cell_count;
  Cell *cells;
  uint32_t *earlier; /* for each group of cells, the last cell before it that has a start */
  uint8_t *shapes;   /* for each place, what the census has found to start there */
} Region;

static inline uint64_t region_place(const Region *region, uint64_t address) {
  return (address - region->blocks.start) >> region->shift;
}

static inline Cell *region_cell(const Region *region, uint64_t place) {
  return &region->cells[place / 64];
}

static inline BlockState region_state(const Region *region, uint64_t place) {
  const Cell *cell = region_cell(region, place);
  return (cell->state[0] >> place % 64 & 1) | (cell->state[1] >> place % 64 & 1) << 1;
}

/* Only for a block that counts as used so far. It may come before the block is added. */
static inline void region_set_state(Region *region, uint64_t start, BlockState state) {
  if (!range_contains(region->blocks, start)) return;
  uint64_t place = region_place(region, start);
  region_cell(region, place)->state[0] |= (uint64_t)(state & 1) << place % 64;
  region_cell(region, place)->state[1] |= (uint64_t)(state >> 1) << place % 64;
}

/* A block reaches to the next one, so slack is added too, as BLOCK_INTERNAL. */
static inline void region_add_block(Region *region, uint64_t start, BlockState state) {
  if (!range_contains(region->blocks, start)) return;
  uint64_t place = region_place(region, start);
  region_cell(region, place)->starts |= (uint64_t)1 << place % 64;
  if (state) region_set_state(region, start, state);
}

/* For what runs once for each word of the heap. */
#define HOT_INLINE static inline __attribute__((always_inline))

/* The word must lie in `bytes`. With a constant size and order, it is one instruction. */
HOT_INLINE uint64_t word_at(Bytes bytes, size_t offset) {
  Platform platform = bytes.platform;
  return G_LIKELY(platform.word_size == 8 && !platform.is_big_endian)
             ? bytes_number(bytes_of(bytes.data + offset, 8))
             : bytes_uint(bytes, offset, platform.word_size);
}

/* As core_view, and faster inside the region. */
static inline Bytes region_view(const Region *region, uint64_t address, uint64_t size) {
  uint64_t offset = address - region->range.start;
  return offset < region->view.size && size <= region->view.size - offset
             ? (Bytes){region->view.data + offset, size, region->view.platform}
             : core_view(region->core, address, size);
}

/* False if the core lacks it. */
HOT_INLINE bool region_read_word(const Region *region, uint64_t address, uint64_t *word) {
  Bytes bytes = region_view(region, address, region->view.platform.word_size);
  if (bytes.size < region->view.platform.word_size) return false;
  *word = word_at(bytes, 0);
  return true;
}
