/* Rust's layouts change with every release, but what the panic hook is given does not: a reference
 * to the payload, which is a String or a &str, beside a reference to the place. That record is
 * still on the stack when the process aborts. */
#include "coreinspect/lang/native/last_words.h"

enum { WORDS_SCANNED = 2048, LONGEST_TEXT = 4096, RECORD_WORDS = 4 };

static char *read_text(const Process *process, uint64_t address, uint64_t length) {
  size_t size = MIN(length, LONGEST_TEXT);
  g_autofree char *text = g_malloc0(size + 1);
  const char *end = NULL;
  if (process_read(process, address, (uint8_t *)text, size)) return NULL;
  return g_utf8_validate_len(text, size, &end) || (size < length && end + 4 > text + size)
             ? g_steal_pointer(&text)
             : NULL;
}

/* A place is the address and length of a file's name, and then a line and a column of 4 bytes. */
bool rust_read_place(const Process *process, uint64_t address, RustPanic *panic) {
  uint64_t name[2];
  uint64_t line = 0;
  uint64_t column = 0;
  uint64_t numbers = address + 2 * process->word_size;
  if (!process_module_at(process, address) || process_read_words(process, address, name, 2) ||
      process_read_uint(process, numbers, 4, &line) ||
      process_read_uint(process, numbers + 4, 4, &column) || name[1] > PATH_MAX || !line ||
      !process_module_at(process, name[0]))
    return false;
  g_autofree char *file = read_text(process, name[0], name[1]);
  if (!file || !g_str_has_suffix(file, ".rs")) return false;
  *panic = (RustPanic){.file = g_steal_pointer(&file), .line = line, .column = column};
  return true;
}

/* A trait object's table starts with its destructor, size and alignment. */
static char *read_payload(const Process *process, uint64_t object, uint64_t table) {
  enum { STR_WORDS = 2, STRING_WORDS = 3 };
  uint64_t word = process->word_size;
  uint64_t head[4];
  uint64_t words[STRING_WORDS] = {0};
  if (!process_module_at(process, table) || process_read_words(process, table, head, 4) ||
      (head[1] != STR_WORDS * word && head[1] != STRING_WORDS * word) || head[2] != word ||
      !process_is_executable(process, head[3]) ||
      process_read_words(process, object, words,
                         head[1] == STR_WORDS * word ? STR_WORDS : STRING_WORDS))
    return NULL;
  if (head[1] == STR_WORDS * word) return read_text(process, words[0], words[1]);
  bool starts_with_pointer = process_is_mapped(process, words[0]);
  return words[2] <= words[starts_with_pointer]
             ? read_text(process, words[!starts_with_pointer], words[2])
             : NULL;
}

bool rust_find_panic(const Process *process, uint64_t sp, RustPanic *panic) {
  uint64_t word = process->word_size;
  Bytes stack = core_view(process->core, sp, WORDS_SCANNED * word);
  for (uint64_t at = 0; at + 2 * word <= stack.size; at += word) {
    g_autofree char *text =
        read_payload(process, bytes_uint(stack, at, word), bytes_uint(stack, at + word, word));
    for (uint64_t i = 2; text && i < RECORD_WORDS; i++) {
      if (!rust_read_place(process, bytes_uint(stack, at + i * word, word), panic)) continue;
      panic->text = g_steal_pointer(&text);
      return true;
    }
  }
  return false;
}
