/* Finds a binary's tables through the runtime's record of them, `moduledata`, and checks them. */
#include "coreinspect/base/error.h"
#include "runtime.h"

enum { OLDEST_MINOR = 19, NEWEST_MINOR = 26 };

/* Words of moduledata. Those from TYPES on move with the version. */
enum {
  HEADER,
  NAMES,
  UNITS = 4,
  FILES = 7,
  VALUES = 10,
  FUNCTIONS = 13,
  INDEX = 16,
  MIN_PC = 20,
  MAX_PC,
  TEXT,
  DATA = 26,
  BSS = 28,
  TYPES = 35,
  FUNCTION_DATA = 38,
  TEXT_SECTIONS,
  TYPE_LINKS = 42,
  RECORD_WORDS = 48,
};

static const struct {
  const char *name;
  unsigned link_register;
} cpus[] = {{"x86_64", 0}, {"aarch64", 30}};

Bytes go_file_bytes(const GoTable *table, uint64_t address, uint64_t size) {
  const GElf_Phdr *load = module_load_at(table->module, address);
  if (!load) return (Bytes){0};
  Bytes bytes = bytes_slice(bytes_slice(table->module->file->bytes, load->p_offset, load->p_filesz),
                            address - table->module->bias - load->p_vaddr, size);
  return bytes.size == size ? bytes : (Bytes){0};
}

static bool read_build_info(GoTable *table, Bytes info, GError **error) {
  enum { FLAGS = 15, HAS_STRINGS = 2, STRINGS = 32 };
  if (!(bytes_uint(info, FLAGS, 1) & HAS_STRINGS))
    return fail(error, "its Go is older than 1.%d", OLDEST_MINOR);
  Cursor cursor = cursor_at(info, STRINGS);
  table->version = bytes_to_string(cursor_take(&cursor, cursor_uleb(&cursor)));
  g_autofree char *modules = bytes_to_string(cursor_take(&cursor, cursor_uleb(&cursor)));
  const char *main = strstr(modules, "\nmod\t");
  if (main) table->main_module = g_strndup(main + 5, strcspn(main + 5, "\t\n"));
  table->version[strcspn(table->version, " ")] = '\0';
  if (g_str_has_prefix(table->version, "go1."))
    table->minor = g_ascii_strtoull(table->version + strlen("go1."), NULL, 10);
  if (table->minor < OLDEST_MINOR || table->minor > NEWEST_MINOR)
    return fail(error, "it was built by %s, and only Go 1.%d to 1.%d are known", table->version,
                OLDEST_MINOR, NEWEST_MINOR);
  for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
    table->link_register = cpus[i].link_register;
    if (strcmp(cpus[i].name, table->process->arch->name) == 0) return true;
  }
  return fail(error, "Go is not read on %s", table->process->arch->name);
}

static Bytes slice_of(const GoTable *table, const uint64_t *slice, uint64_t element_size) {
  return slice[1] == slice[2] && slice[1] <= UINT32_MAX
             ? go_file_bytes(table, slice[0], slice[1] * element_size)
             : (Bytes){0};
}

/* A linker may put stubs between the parts of a very large program, which moves their code. */
static bool is_text_whole(const GoTable *table, const uint64_t *sections) {
  enum { MOST = 256 };
  for (uint64_t i = 0; i < sections[1]; i++) {
    uint64_t part[3];
    if (i == MOST || process_read_words(table->process, sections[0] + i * sizeof part, part, 3) ||
        part[2] != table->text + part[0])
      return false;
  }
  return true;
}

static bool read_record(GoTable *table, uint64_t address) {
  enum { QUANTUM = 6, FUNCTION_COUNT = 8, NAMES_OFFSET = 32, HEADER_SIZE = 72 };
  uint64_t words[RECORD_WORDS];
  if (process_read_words(table->process, address, words, RECORD_WORDS)) return false;
  Bytes header = go_file_bytes(table, words[HEADER], HEADER_SIZE);
  if (bytes_uint(header, 0, 4) != (table->minor < 20 ? 0xfffffff0 : 0xfffffff1) ||
      bytes_uint(header, FUNCTION_COUNT, GO_WORD) + 1 != words[INDEX + 1] ||
      bytes_uint(header, NAMES_OFFSET, GO_WORD) + words[HEADER] != words[NAMES])
    return false;
  const uint64_t *later = words + (table->minor >= 20 ? 2 : 0);
  const uint64_t *last = later + (table->minor >= 26);
  table->quantum = bytes_uint(header, QUANTUM, 1);
  table->names = slice_of(table, words + NAMES, 1);
  table->units = slice_of(table, words + UNITS, 4);
  table->files = slice_of(table, words + FILES, 1);
  table->values = slice_of(table, words + VALUES, 1);
  table->functions = slice_of(table, words + FUNCTIONS, 1);
  table->index = slice_of(table, words + INDEX, 8);
  table->type_links = slice_of(table, last + TYPE_LINKS, 4);
  table->code = (Range){words[MIN_PC], words[MAX_PC]};
  table->data = (Range){words[DATA], words[DATA + 1]};
  table->bss = (Range){words[BSS], words[BSS + 1]};
  table->text = words[TEXT];
  table->types = later[TYPES];
  table->function_data = later[FUNCTION_DATA];
  /* This one function is in every program, and is marked as the compiler's wrappers are. */
  GoFunction known;
  if (!table->type_links.size || !is_text_whole(table, last + TEXT_SECTIONS) ||
      !go_function_named(table, "runtime.deferreturn", &known))
    return false;
  const char *file = go_file_at(table, &known, known.range.start);
  if (!file || !g_str_has_suffix(file, "runtime/panic.go")) return false;
  table->root = g_strndup(file, strlen(file) - strlen("runtime/panic.go"));
  table->wrapper_id = known.id;
  return true;
}

/* It starts with six full slices, whose lengths are in the file even if their addresses are not. */
static bool looks_like_record(Bytes bytes, uint64_t at) {
  for (uint64_t slice = NAMES; slice <= INDEX; slice += 3) {
    uint64_t length = bytes_uint(bytes, at + (slice + 1) * GO_WORD, GO_WORD);
    if (!length || length != bytes_uint(bytes, at + (slice + 2) * GO_WORD, GO_WORD)) return false;
  }
  return true;
}

static bool find_record(GoTable *table) {
  FOR_EACH_HEADER (load, table->module, PT_LOAD) {
    uint64_t start = table->module->bias + load->p_vaddr;
    Bytes bytes = load->p_flags & PF_W ? go_file_bytes(table, start, load->p_filesz) : (Bytes){0};
    for (uint64_t at = -start % GO_WORD; at < bytes.size; at += GO_WORD)
      if (looks_like_record(bytes, at) && read_record(table, start + at)) return true;
  }
  return false;
}

static void close_table(void *data) {
  GoTable *table = data;
  g_clear_pointer(&table->machines, g_array_unref);
  g_string_chunk_free(table->strings);
  g_ptr_array_unref(table->places);
  g_free(table->version);
  g_free(table->main_module);
  g_free(table->root);
  g_free(table);
}

static void *open_table(const Process *process, Module *module, GError **error) {
  Bytes info = section_whole(elf_file_section(module->file, ".go.buildinfo"));
  if (!bytes_start_with(info, "\xff Go buildinf:")) return NULL;
  GoTable *table = g_new(GoTable, 1);
  *table = (GoTable){process, module, .strings = g_string_chunk_new(4096),
                     .places = g_ptr_array_new_with_free_func(g_free)};
  if (read_build_info(table, info, error) &&
      (find_record(table) ||
       fail(error, "the Go runtime's record of its tables is damaged, or not in the core")) &&
      (go_read_layout(table) || fail(error, "the Go runtime's types are not as they are known")))
    return table;
  close_table(table);
  return NULL;
}

static const void *find_place(void *data, uint64_t address) {
  GoPlace place = {data, .address = address};
  if (!go_function_at(place.table, address, &place.function)) return NULL;
  place.frame_size = go_frame_size(place.table, &place.function, address);
  place.role = go_role_of(&place.function);
  GoPlace *kept = g_memdup2(&place, sizeof place);
  g_ptr_array_add(place.table->places, kept);
  return kept;
}

static uint64_t describe_place(const void *entry, GArray *frames) {
  const GoPlace *place = entry;
  go_describe(place->table, &place->function, place->address, frames);
  return place->function.range.start;
}

const TableReader go_table_reader = {open_table, close_table, find_place, describe_place, go_step};
