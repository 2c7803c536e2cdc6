#include "coreinspect/runtime/last_words.h"

enum { PAGE_SIZE = 4096, LONGEST_MESSAGE = 4096, LARGEST_SCANNED = 1 << 20 };

/* The message has pages of its own, which start with their size. */
static char *read_message(const Process *process, uint64_t address) {
  uint32_t size = 0;
  g_autoptr(GString) text = g_string_new(NULL);
  if (!address || address % PAGE_SIZE || process_read(process, address, &size, sizeof size) ||
      !size || size % PAGE_SIZE ||
      process_read_string(process, address + sizeof size, LONGEST_MESSAGE, text) ==
          ABSENT_UNMAPPED ||
      !text->len)
    return NULL;
  return g_strdup(text->str);
}

/* A stripped static program has the pointer somewhere among its variables. */
static char *scan_for_message(const Process *process) {
  const Module *program = process->executable;
  for (guint i = 0; program && i < program->headers->len; i++) {
    const Elf64_Phdr *load = &g_array_index(program->headers, Elf64_Phdr, i);
    if (load->p_type != PT_LOAD || !(load->p_flags & PF_W)) continue;
    uint64_t end = (program->bias + load->p_vaddr + load->p_memsz) & ~(uint64_t)(WORD_SIZE - 1);
    /* The C library is linked last. */
    for (uint64_t at = end - MIN(load->p_memsz, LARGEST_SCANNED) / WORD_SIZE * WORD_SIZE; at < end;
         at += WORD_SIZE) {
      uint64_t pointer = 0;
      g_autofree char *text =
          process_read_word(process, at, &pointer) ? NULL : read_message(process, pointer);
      if (text && g_str_has_suffix(text, "\n") && strlen(text) > 16 &&
          g_utf8_validate(text, -1, NULL))
        return g_steal_pointer(&text);
    }
  }
  return NULL;
}

char *glibc_abort_message(Inspector *inspector) {
  const Process *process = inspector_process(inspector);
  Symbol symbol;
  uint64_t address = 0;
  if (process_find_runtime_symbol(process, "__abort_msg", &symbol))
    return process_read_word(process, symbol.address, &address) ? NULL
                                                                : read_message(process, address);
  return core_auxv(process->core, AT_BASE) ? NULL : scan_for_message(process);
}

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

bool glibc_block_is_free(const Process *process, uint64_t address) {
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
