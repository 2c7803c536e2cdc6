#include "coreinspect/lang/native/last_words.h"

enum { PAGE_SIZE = 4096, SIZE_FIELD = 4, LONGEST_MESSAGE = 4096, LARGEST_SCANNED = 1 << 20 };

/* The message has pages of its own, which start with their size. */
static char *read_message(const Process *process, uint64_t address) {
  if (!address || address % PAGE_SIZE) return NULL;
  uint64_t size = process_uint_or_zero(process, address, SIZE_FIELD);
  g_autoptr(GString) text = g_string_new(NULL);
  if (!size || size % PAGE_SIZE ||
      process_read_string(process, address + SIZE_FIELD, LONGEST_MESSAGE, text) ==
          ABSENT_UNMAPPED ||
      !text->len)
    return NULL;
  return g_strdup(text->str);
}

/* A stripped static program has the pointer somewhere among its variables. */
static char *scan_for_message(const Process *process) {
  const Module *program = process->executable;
  if (!program) return NULL;
  FOR_EACH_HEADER (load, program, PT_LOAD) {
    if (!(load->p_flags & PF_W)) continue;
    uint64_t end = (program->bias + load->p_vaddr + load->p_memsz) & -process->word_size;
    /* The C library is linked last. */
    uint64_t start = end - (MIN(load->p_memsz, LARGEST_SCANNED) & -process->word_size);
    for (uint64_t at = start; at < end; at += process->word_size) {
      g_autofree char *text =
          read_message(process, bytes_number(core_view(process->core, at, process->word_size)));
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
  if (process_find_runtime_symbol(process, "__abort_msg", &symbol))
    return read_message(process, process_word_or_zero(process, symbol.address));
  return process_is_static(process) ? scan_for_message(process) : NULL;
}
