/* Rust's layouts change with every release, but what the panic hook is given does not: a reference
 * to the payload, which is a String or a &str, beside a reference to the place. That record is
 * still on the stack when the process aborts. */
#include "coreinspect/lang/native/last_words.h"

enum { WORDS_SCANNED = 2048, LONGEST_TEXT = 4096, RECORD_WORDS = 4 };

static char *read_text(const Process *process, uint64_t address, uint64_t length) {
  size_t size = MIN(length, LONGEST_TEXT);
  g_autofree char *text = g_malloc0(size + 1);
  const char *end = NULL;
  if (process_read(process, address, text, size)) return NULL;
  return g_utf8_validate_len(text, size, &end) || (size < length && end + 4 > text + size)
             ? g_steal_pointer(&text)
             : NULL;
}

static bool read_place(const Process *process, uint64_t address, RustPanic *panic) {
  struct {
    uint64_t file, length;
    uint32_t line, column;
  } place;
  if (!process_module_at(process, address) ||
      process_read(process, address, &place, sizeof place) || place.length > PATH_MAX ||
      !place.line || !process_module_at(process, place.file))
    return false;
  g_autofree char *file = read_text(process, place.file, place.length);
  if (!file || !g_str_has_suffix(file, ".rs")) return false;
  *panic = (RustPanic){.file = g_steal_pointer(&file), .line = place.line, .column = place.column};
  return true;
}

/* A trait object's table starts with its destructor, size and alignment. */
static char *read_payload(const Process *process, uint64_t object, uint64_t table) {
  enum { STR_SIZE = 16, STRING_SIZE = 24 };
  uint64_t head[4];
  uint64_t words[3];
  if (!process_module_at(process, table) || process_read(process, table, head, sizeof head) ||
      (head[1] != STR_SIZE && head[1] != STRING_SIZE) || head[2] != WORD_SIZE ||
      !process_is_executable(process, head[3]) || process_read(process, object, words, head[1]))
    return NULL;
  if (head[1] == STR_SIZE) return read_text(process, words[0], words[1]);
  bool starts_with_pointer = process_is_mapped(process, words[0]);
  return words[2] <= words[starts_with_pointer]
             ? read_text(process, words[!starts_with_pointer], words[2])
             : NULL;
}

bool rust_find_panic(const Process *process, uint64_t sp, RustPanic *panic) {
  Bytes stack = bytes_slice(core_bytes_at(process->core, sp), 0, WORDS_SCANNED * WORD_SIZE);
  for (uint64_t at = 0; at + 2 * WORD_SIZE <= stack.size; at += WORD_SIZE) {
    g_autofree char *text = read_payload(process, bytes_uint(stack, at, WORD_SIZE),
                                         bytes_uint(stack, at + WORD_SIZE, WORD_SIZE));
    for (uint64_t i = 2; text && i < RECORD_WORDS; i++) {
      if (!read_place(process, bytes_uint(stack, at + i * WORD_SIZE, WORD_SIZE), panic)) continue;
      panic->text = g_steal_pointer(&text);
      return true;
    }
  }
  return false;
}
