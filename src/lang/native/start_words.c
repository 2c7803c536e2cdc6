#include "coreinspect/lang/native/start_words.h"

#include "coreinspect/image/symbols.h"

enum { MAX_STRINGS = 1 << 16, MAX_STRING_LENGTH = 128 << 10 };

/* At the top of the first stack lie argc, argv, envp and the auxiliary vector, in that order and
 * under the bytes that AT_RANDOM points to. Returns where the auxiliary vector starts, or 0. */
static uint64_t find_auxiliary_vector(const Process *process) {
  enum { REACH = 4096, COMPARED = 32 };
  const Core *core = process->core;
  uint64_t top = core_auxv(core, AT_RANDOM) & -process->word_size;
  uint8_t bytes[COMPARED];
  for (uint64_t at = top - COMPARED; core->auxv.size >= COMPARED && top - at < REACH;
       at -= process->word_size)
    if (!process_read(process, at, bytes, COMPARED) && !memcmp(bytes, core->auxv.data, COMPARED))
      return at;
  return 0;
}

static bool add_string_at(const Process *process, uint64_t slot, GPtrArray *list) {
  uint64_t pointer = process_word_or_zero(process, slot);
  if (!pointer) return false;
  g_autoptr(GString) text = g_string_new(NULL);
  if (!process_read_string(process, pointer, MAX_STRING_LENGTH, text))
    g_ptr_array_add(list, g_strdup(text->str));
  return true;
}

/* Reads backwards from the NULL that ends a list. argv starts after its count, envp after a NULL;
 * `*end` is left at that word. */
static GPtrArray *read_string_list(const Process *process, uint64_t *end) {
  GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
  uint64_t start = *end;
  while (process_word_or_zero(process, start - process->word_size) > MAX_STRINGS &&
         *end - start < MAX_STRINGS * process->word_size)
    start -= process->word_size;
  for (uint64_t at = start; at < *end; at += process->word_size) add_string_at(process, at, list);
  *end = start - process->word_size;
  return list;
}

StartWords start_words_read(const Process *process) {
  uint64_t end = find_auxiliary_vector(process);
  if (!end) {
    StartWords words = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new(), false};
    if (process->core->command_line)
      g_ptr_array_add(words.arguments, g_strdup(process->core->command_line));
    return words;
  }
  end -= process->word_size;
  GPtrArray *environment = read_string_list(process, &end);
  /* unsetenv closes up the list and leaves more NULLs at its end. */
  uint64_t word = 0;
  while (!environment->len && !process_read_word(process, end, &word) && !word) {
    uint64_t next = end;
    g_autoptr(GPtrArray) list = read_string_list(process, &next);
    if (process_read_word(process, next, &word) || word) break;
    g_ptr_array_extend_and_steal(environment, g_steal_pointer(&list));
    end = next;
  }
  return (StartWords){read_string_list(process, &end), environment, true};
}

void start_words_clear(StartWords *words) {
  g_ptr_array_unref(words->arguments);
  g_ptr_array_unref(words->environment);
}

/* The strings of argv and envp lie between AT_PLATFORM's and AT_EXECFN's, after some padding. */
GPtrArray *start_words_in_place(const Process *process) {
  enum { LARGEST_AREA = 8 << 20 };
  uint64_t start = core_auxv(process->core, AT_PLATFORM);
  uint64_t size = core_auxv(process->core, AT_EXECFN) - start;
  if (size > LARGEST_AREA) return NULL;
  /* They may lie in two mappings: a library that needs an executable stack has it split. */
  g_autofree char *area = g_malloc0(size + 1);
  if (process_read(process, start, (uint8_t *)area, size)) return NULL;
  GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
  for (size_t at = 0, length = 0; at < size && list->len < MAX_STRINGS; at += length + 1) {
    length = strlen(area + at);
    if (at && (length || list->len)) g_ptr_array_add(list, g_strdup(area + at));
  }
  return list;
}

GPtrArray *start_words_set_later(const Process *process) {
  GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
  Symbol symbol;
  uint64_t slot = 0;
  if (!process_find_runtime_symbol(process, "__environ", &symbol) ||
      process_read_word(process, symbol.address, &slot) ||
      core_segment_at(process->core, slot) ==
          core_segment_at(process->core, core_auxv(process->core, AT_RANDOM)))
    return list;
  for (unsigned i = 0; i < MAX_STRINGS && add_string_at(process, slot, list); i++)
    slot += process->word_size;
  return list;
}
