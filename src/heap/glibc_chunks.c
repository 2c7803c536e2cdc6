/* Walks the chunks of an arena's region, and finds its way again after a broken one. */
#include "glibc.h"

ChunkWalk chunk_walk_start(const Glibc *glibc, const Region *region) {
  const Arena *arena = glibc_arena(glibc, region->data);
  return (ChunkWalk){
      glibc, region, arena,
      range_contains(region->range, arena->top) ? arena->top : region->range.end - glibc->smallest,
      .at = region->blocks.start - 2 * glibc->word};
}

static inline bool is_last(const ChunkWalk *walk, uint64_t chunk) {
  return walk->last == walk->arena->top ? chunk == walk->last
                                        : chunk + walk->glibc->smallest > walk->last;
}

static inline bool read_header(const ChunkWalk *walk, uint64_t chunk, uint64_t *header) {
  return region_read_word(walk->region, chunk + walk->glibc->word, header);
}

static inline bool header_fits(const ChunkWalk *walk, uint64_t chunk, uint64_t header) {
  uint64_t size = chunk_size(header);
  uint64_t wrong_flags = IS_MAPPED | (walk->region->data ? 0 : IS_OF_THREAD);
  return !(header & wrong_flags) && !(size & (walk->glibc->alignment - 1)) &&
         size >= walk->glibc->smallest && chunk < walk->last && size <= walk->last - chunk;
}

static uint64_t word_or_zero(const ChunkWalk *walk, uint64_t address) {
  uint64_t word = 0;
  return region_read_word(walk->region, address, &word) ? word : 0;
}

/* Where the program has moved the break itself, two tiny chunks close what came before. */
static bool is_fence(const ChunkWalk *walk, uint64_t chunk) {
  uint64_t size = 2 * walk->glibc->word;
  return !walk->region->data && chunk_size(word_or_zero(walk, chunk + size / 2)) == size &&
         word_or_zero(walk, chunk + size + size / 2) == (size | PREVIOUS_IN_USE);
}

/* A free chunk's block starts with the next and the previous chunk of its bin. */
static bool links_back(const ChunkWalk *walk, uint64_t chunk, unsigned link) {
  uint64_t word = walk->glibc->word;
  uint64_t other = word_or_zero(walk, chunk + (2 + link) * word);
  return word_or_zero(walk, other + (3 - link) * word) == chunk;
}

bool chunk_is_in_bin(const ChunkWalk *walk, uint64_t chunk) {
  return links_back(walk, chunk, 0) && links_back(walk, chunk, 1);
}

/* If the link leads to another free chunk, it is that one's link back which is wrong. */
static bool has_broken_link(const ChunkWalk *walk, uint64_t chunk, unsigned link) {
  if (links_back(walk, chunk, link) || walk->glibc->is_salvaged) return false;
  const Core *core = walk->region->core;
  uint64_t word = walk->glibc->word;
  uint64_t other = word_or_zero(walk, chunk + (2 + link) * word);
  if (range_contains(walk->arena->record, other)) return false;
  if (!glibc_region_at(walk->glibc, other))
    return !core_segment_at(core, other) || core_view(core, other, word).size;
  uint64_t size = chunk_size(word_or_zero(walk, other + word));
  bool lacks_footer =
      core_segment_at(core, other + size) && !core_view(core, other + size, word).size;
  return core_view(core, other, 4 * word).size == 4 * word && !lacks_footer &&
         (!size || (word_or_zero(walk, other + size) != size && !links_back(walk, other, link)));
}

static bool starts_chain(const ChunkWalk *walk, uint64_t chunk, uint64_t past) {
  enum { CONVINCING = 8, MOST_STEPS = 64 };
  uint64_t header = 0;
  for (unsigned steps = 0, beyond = 0; steps < MOST_STEPS; steps++) {
    if (is_last(walk, chunk) || beyond == CONVINCING) return true;
    uint64_t previous_size = chunk_size(header);
    if (!read_header(walk, chunk, &header) || !header_fits(walk, chunk, header) ||
        (steps && !(header & PREVIOUS_IN_USE) && word_or_zero(walk, chunk) != previous_size))
      return false;
    beyond += chunk > past;
    chunk += chunk_size(header);
  }
  return false;
}

uint64_t chunk_walk_resume(const ChunkWalk *walk, Range range, uint64_t past) {
  uint64_t header = 0;
  for (uint64_t chunk = glibc_align(walk->glibc, range.start);
       chunk < range.end && chunk <= walk->last && read_header(walk, chunk, &header);
       chunk += walk->glibc->alignment)
    if (starts_chain(walk, chunk, past)) return chunk;
  return 0;
}

static Chunk broken(uint64_t block, BlockState state, DamageKind kind) {
  return (Chunk){block, state, true, kind};
}

/* The next header says that this chunk is free. */
static Chunk check_free(ChunkWalk *walk, uint64_t chunk, uint64_t size, Chunk found) {
  bool has_footer = word_or_zero(walk, chunk + size) == size;
  bool is_linked = links_back(walk, chunk, 0) || links_back(walk, chunk, 1);
  if (!has_footer && !is_linked) {
    walk->has_wrong_flag = true;
    return found;
  }
  found.state = BLOCK_FREE;
  if (!has_footer) return broken(found.block, BLOCK_FREE, DAMAGE_HEADER);
  return !found.is_damaged && (has_broken_link(walk, chunk, 0) || has_broken_link(walk, chunk, 1))
             ? broken(found.block, BLOCK_FREE, DAMAGE_LINK)
             : found;
}

static Chunk skip_unsound(ChunkWalk *walk, uint64_t chunk, uint64_t block) {
  walk->at =
      chunk_walk_resume(walk, (Range){chunk + walk->glibc->smallest, walk->region->limit}, chunk);
  if (!is_fence(walk, chunk)) return broken(block, BLOCK_UNREAD, DAMAGE_HEADER);
  heap_add_doubt(walk->glibc->heap, "the program has taken memory of its own with sbrk");
  return (Chunk){block, .state = BLOCK_UNREAD};
}

static Chunk stop_at_missing(const ChunkWalk *walk, uint64_t chunk, uint64_t block) {
  heap_note_missing(walk->glibc->heap, chunk + walk->glibc->word);
  return (Chunk){block, .state = BLOCK_UNREAD};
}

static inline Chunk step(ChunkWalk *walk) {
  const Glibc *glibc = walk->glibc;
  uint64_t chunk = walk->at;
  Chunk found = {chunk + 2 * glibc->word, BLOCK_USED, walk->has_wrong_flag, DAMAGE_HEADER};
  uint64_t header = 0;
  walk->at = 0;
  walk->has_wrong_flag = false;
  if (!read_header(walk, chunk, &header)) return stop_at_missing(walk, chunk, found.block);
  if (is_last(walk, chunk)) {
    bool is_top = chunk == walk->arena->top;
    found.state = is_top ? BLOCK_FREE : BLOCK_INTERNAL;
    found.is_damaged |= is_top ? chunk_size(header) != walk->region->range.end - chunk
                               : chunk_size(header) > glibc->smallest;
    return found;
  }
  if (!header_fits(walk, chunk, header)) return skip_unsound(walk, chunk, found.block);
  uint64_t next = chunk + chunk_size(header);
  if (!read_header(walk, next, &header)) return stop_at_missing(walk, next, found.block);
  if (!header_fits(walk, next, header) && !is_last(walk, next) && !is_fence(walk, next)) {
    /* If the true chunks pass by that place, it is this one's size that is wrong. */
    walk->at =
        chunk_walk_resume(walk, (Range){chunk + glibc->smallest, next + glibc->smallest}, next);
    if (walk->at) return broken(found.block, BLOCK_UNREAD, DAMAGE_HEADER);
    walk->at = next;
    found.state = chunk_is_in_bin(walk, chunk) ? BLOCK_FREE : BLOCK_USED;
    return found;
  }
  walk->at = next;
  return header & PREVIOUS_IN_USE ? found : check_free(walk, chunk, next - chunk, found);
}

Chunk chunk_walk_next(ChunkWalk *walk) { return step(walk); }

void glibc_read_region(void *glibc, Region *region) {
  if (region->data == NO_ARENA) {
    region_add_block(region, region->blocks.start, BLOCK_USED);
    return;
  }
  ChunkWalk walk = chunk_walk_start(glibc, region);
  while (walk.at && walk.at < region->limit) {
    Chunk chunk = step(&walk);
    region_add_block(region, chunk.block, chunk.state);
    if (chunk.is_damaged) glibc_report(glibc, walk.arena, chunk.damage, chunk.block);
  }
  if (walk.at) region_add_block(region, walk.at + 2 * walk.glibc->word, BLOCK_UNREAD);
}
