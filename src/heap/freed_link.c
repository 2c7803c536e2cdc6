#include "coreinspect/heap/allocator.h"
#include "coreinspect/image/symbols.h"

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

/* Links in a fast bin lead to a chunk's header, which lies `before` its block. */
static bool list_has(const Process *process, uint64_t head, uint64_t before, uint64_t block) {
  enum { MOST_STEPS = 1 << 16 };
  uint64_t link = process_word_or_zero(process, head);
  for (unsigned i = 0; link && link + before != block && i < MOST_STEPS; i++)
    link = process_word_or_zero(process, link + before);
  return link && link + before == block;
}

static uint64_t list_index(const Process *process, uint64_t size) {
  return size / (2 * process->word_size) - 2;
}

/* A block in a thread's cache names that cache, which ends with the heads of its lists. */
static bool is_in_cache(const Process *process, uint64_t block, uint64_t size) {
  enum { LISTS = 64 };
  uint64_t word = process->word_size;
  uint64_t cache = process_word_or_zero(process, block + word);
  uint64_t counts_size = chunk_size(process, cache) - (2 + LISTS) * word;
  return list_index(process, size) < LISTS &&
         (counts_size == LISTS || counts_size == 2ULL * LISTS) &&
         list_has(process, cache + counts_size + list_index(process, size) * word, 0, block);
}

/* An arena's last bin is never used, and so links to itself. Returns its address, or 0. */
static uint64_t find_last_bin(const Process *process, uint64_t start, uint64_t size) {
  uint64_t word = process->word_size;
  Bytes data = core_view(process->core, start, size);
  for (uint64_t at = data.size / word * word; at >= 2 * word; at -= word) {
    uint64_t bin = start + at - 2 * word;
    if (bytes_uint(data, at - word, word) == bin - 2 * word &&
        bytes_uint(data, at - 2 * word, word) == bin - 2 * word)
      return bin;
  }
  return 0;
}

static uint64_t last_bin_of_main_arena(const Process *process) {
  Symbol malloc;
  const Module *libc = process_find_runtime_symbol(process, "__libc_malloc", &malloc)
                           ? malloc.module
                           : process->executable;
  if (!libc) return 0;
  FOR_EACH_ELEMENT (const GElf_Phdr, header, libc->headers) {
    if (header->p_type != PT_LOAD || !(header->p_flags & PF_W)) continue;
    uint64_t end = libc->bias + header->p_vaddr + header->p_filesz;
    const Segment *data = core_writable_segment_at(process->core, end - 1);
    uint64_t bin = data ? find_last_bin(process, data->range.start, end - data->range.start) : 0;
    if (bin) return bin;
  }
  return 0;
}

static bool is_in_fast_bin(const Process *process, uint64_t block, uint64_t size) {
  enum { LISTS = 10, WORDS_TO_LAST_BIN = LISTS + 2 + 2 * 126, ARENA_WORDS = 275 };
  enum { IS_OF_THREAD = 4, HEAP_WORDS = 8 << 20 };
  uint64_t word = process->word_size;
  if (list_index(process, size) >= LISTS) return false;
  /* The heap of any other arena is aligned, and starts with that arena's address. */
  uint64_t last_bin =
      process_word_or_zero(process, block - word) & IS_OF_THREAD
          ? find_last_bin(process, process_word_or_zero(process, block & -(HEAP_WORDS * word)),
                          ARENA_WORDS * word)
          : last_bin_of_main_arena(process);
  return last_bin &&
         list_has(process, last_bin + (list_index(process, size) - WORDS_TO_LAST_BIN) * word,
                  2 * word, block);
}

static bool may_follow(const Process *process, uint64_t link, uint64_t size) {
  return link == 0 || chunk_size(process, link) == size ||
         chunk_size(process, link + 2 * process->word_size) == size;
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
  if (may_follow(process, link ^ address >> LINK_SHIFT, size)) return true;
  /* Before 2.32 it is a plain pointer, as a live object may have too, so only its list is proof. */
  return may_follow(process, link, size) &&
         (is_in_cache(process, address, size) || is_in_fast_bin(process, address, size));
}

const Allocator *heap_find_free_block(const Process *process, uint64_t block) {
  extern const Allocator allocator_glibc;
  return holds_as_free(process, block) ? &allocator_glibc : NULL;
}
