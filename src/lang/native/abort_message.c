#include "coreinspect/lang/native/last_words.h"

enum { PAGE_SIZE = 4096, LONGEST_MESSAGE = 4096, LARGEST_SCANNED = 1 << 20 };

/* The message has pages of its own, which start with their size. */
static char *read_message(const Process *process, uint64_t address) {
  uint32_t size = 0;
  if (!address || address % PAGE_SIZE) return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  if (process_read(process, address, &size, sizeof size) || !size || size % PAGE_SIZE ||
      process_read_string(process, address + sizeof size, LONGEST_MESSAGE, text) ==
          ABSENT_UNMAPPED ||
      !text->len)
    return NULL;
  return g_strdup(text->str);
}

static char *scan_range(const Process *process, Range range) {
  GArray *segments = process->core->segments;
  for (guint i = MAX(ranges_after(segments, range.start), 1) - 1; i < segments->len; i++) {
    uint64_t start = MAX(g_array_index(segments, Segment, i).range.start, range.start);
    if (start >= range.end) break;
    for (Cursor words =
             cursor_over(bytes_slice(core_bytes_at(process->core, start), 0, range.end - start));
         words.left;) {
      g_autofree char *text = read_message(process, cursor_uint(&words, WORD_SIZE));
      if (text && g_str_has_suffix(text, "\n") && strlen(text) > 16 &&
          g_utf8_validate(text, -1, NULL))
        return g_steal_pointer(&text);
    }
  }
  return NULL;
}

/* A stripped static program has the pointer somewhere among its variables. */
static char *scan_for_message(const Process *process) {
  const Module *program = process->executable;
  for (guint i = 0; program && i < program->headers->len; i++) {
    const Elf64_Phdr *load = &g_array_index(program->headers, Elf64_Phdr, i);
    if (load->p_type != PT_LOAD || !(load->p_flags & PF_W)) continue;
    uint64_t end = (program->bias + load->p_vaddr + load->p_memsz) & ~(uint64_t)(WORD_SIZE - 1);
    /* The C library is linked last. */
    uint64_t start = end - MIN(load->p_memsz, LARGEST_SCANNED) / WORD_SIZE * WORD_SIZE;
    char *message = scan_range(process, (Range){start, end});
    if (message) return message;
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
