#include "builder.h"

enum { MAX_STRINGS = 1 << 16, MAX_STRING_LENGTH = 128 << 10 };

/* At the top of the first stack lie argc, argv, envp and the auxiliary vector, in that order and
 * under the bytes that AT_RANDOM points to. Returns where the auxiliary vector starts, or 0. */
static uint64_t find_auxiliary_vector(const Process *process) {
  enum { REACH = 4096, COMPARED = 4 * WORD_SIZE };
  const Core *core = process->core;
  uint64_t top = core_auxv(core, AT_RANDOM) & ~(uint64_t)(WORD_SIZE - 1);
  uint8_t bytes[COMPARED];
  for (uint64_t at = top - COMPARED; core->auxv.size >= COMPARED && top - at < REACH;
       at -= WORD_SIZE)
    if (!process_read(process, at, bytes, COMPARED) && !memcmp(bytes, core->auxv.data, COMPARED))
      return at;
  return 0;
}

/* Reads backwards from the NULL that ends a list. argv starts after its count, envp after a NULL;
 * `*end` is left at that word. */
static json_t *read_string_list(Builder *builder, uint64_t *end) {
  json_t *list = json_array();
  uint64_t start = *end;
  uint64_t pointer = 0;
  while (!process_read_word(builder->process, start - WORD_SIZE, &pointer) &&
         pointer > MAX_STRINGS && *end - start < (uint64_t)MAX_STRINGS * WORD_SIZE)
    start -= WORD_SIZE;
  for (uint64_t at = start; at < *end; at += WORD_SIZE) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (!process_read_word(builder->process, at, &pointer) &&
        !process_read_string(builder->process, pointer, MAX_STRING_LENGTH, text))
      json_array_append_new(list, builder_text(builder, text->str));
  }
  *end = start - WORD_SIZE;
  return list;
}

static void put_start_arguments(Builder *builder, json_t *entry) {
  bool show_args = builder_may_show(builder, PRIVATE_ARGS);
  bool show_env = builder_may_show(builder, PRIVATE_ENV);
  uint64_t end = show_args || show_env ? find_auxiliary_vector(builder->process) : 0;
  if (!end) {
    const char *first_bytes = builder->process->core->command_line;
    if (show_args) put(entry, "command_line", json_pack("[o]", builder_text(builder, first_bytes)));
    return;
  }
  end -= WORD_SIZE;
  g_autoptr(json_t) environment = read_string_list(builder, &end);
  /* unsetenv closes up the list and leaves more NULLs at its end. */
  uint64_t word = 0;
  while (!json_array_size(environment) && !process_read_word(builder->process, end, &word) &&
         !word) {
    uint64_t next = end;
    g_autoptr(json_t) list = read_string_list(builder, &next);
    if (process_read_word(builder->process, next, &word) || word) break;
    json_array_extend(environment, list);
    end = next;
  }
  if (show_args) put(entry, "command_line", read_string_list(builder, &end));
  if (show_env) put(entry, "environment", json_incref(environment));
}

json_t *build_process(Builder *builder) {
  const Process *process = builder->process;
  json_t *entry = json_object();
  put(entry, "pid", json_count_or_null(process->core->pid));
  put(entry, "executable", builder_text(builder, process_name(process)));
  put(entry, "arch", json_string(process->arch->name));
  put(entry, "thread_count", json_integer(process->core->threads->len));
  put(entry, "core_complete", json_boolean(process->core->size >= process->core->expected_size));
  if (builder->stacks) put_start_arguments(builder, entry);
  return entry;
}
