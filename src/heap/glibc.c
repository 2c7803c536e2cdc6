#include "coreinspect/heap/allocator.h"

static uint64_t chunk_size(const Process *process, uint64_t block) {
  enum { FLAG_BITS = 7, IS_MAPPED = 2 };
  uint64_t alignment = 2 * process->word_size;
  uint64_t header =
      block % alignment ? 0 : process_word_or_zero(process, block - process->word_size);
  if (header & IS_MAPPED) return 0;
  uint64_t size = header & ~(uint64_t)FLAG_BITS;
  return size >= 2 * alignment && size % alignment == 0 && process_is_mapped(process, block + size)
             ? size
             : 0;
}

static bool holds_as_free(const Process *process, uint64_t address) {
  enum { PREVIOUS_IN_USE = 1, LINK_SHIFT = 12 };
  uint64_t size = chunk_size(process, address);
  uint64_t link = 0;
  uint64_t next[2]; /* the header of the next chunk */
  uint64_t header_size = 2 * process->word_size;
  if (!size || process_module_at(process, address) || process_read_word(process, address, &link) ||
      process_read_words(process, address + size - header_size, next, 2))
    return false;
  /* In a bin, the next chunk says so. */
  if (!(next[1] & PREVIOUS_IN_USE)) return next[0] == size;
  /* In a thread's cache or a fast bin, the block starts with a link that its own address masks. */
  link ^= address >> LINK_SHIFT;
  return link == 0 || chunk_size(process, link) == size ||
         chunk_size(process, link + header_size) == size;
}

const Allocator allocator_glibc = {"glibc", holds_as_free};
