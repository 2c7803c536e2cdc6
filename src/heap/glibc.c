#include "coreinspect/heap/allocator.h"

static uint64_t chunk_size(const Process *process, uint64_t block) {
  enum { SMALLEST = 32, FLAG_BITS = 7, IS_MAPPED = 2, ALIGNMENT = 16 };
  uint64_t header = 0;
  if (block % ALIGNMENT || process_read_word(process, block - WORD_SIZE, &header) ||
      header & IS_MAPPED)
    return 0;
  uint64_t size = header & ~(uint64_t)FLAG_BITS;
  return size >= SMALLEST && size % ALIGNMENT == 0 && process_is_mapped(process, block + size)
             ? size
             : 0;
}

static bool holds_as_free(const Process *process, uint64_t address) {
  enum { PREVIOUS_IN_USE = 1, LINK_SHIFT = 12 };
  uint64_t size = chunk_size(process, address);
  uint64_t link = 0;
  uint64_t next[2];
  if (!size || process_module_at(process, address) || process_read_word(process, address, &link) ||
      process_read(process, address + size - sizeof next, next, sizeof next))
    return false;
  /* In a bin, the next chunk says so. */
  if (!(next[1] & PREVIOUS_IN_USE)) return next[0] == size;
  /* In a thread's cache or a fast bin, the block starts with a link that its own address masks. */
  link ^= address >> LINK_SHIFT;
  return link == 0 || chunk_size(process, link) == size ||
         chunk_size(process, link + sizeof next) == size;
}

const Allocator allocator_glibc = {"glibc", holds_as_free};
