/* Functions, their lines and their inlined calls. */
#include "table.h"

/* Fields of a function's record, all of four bytes. Go 1.20 put one more before the id. */
enum { NAME = 4, SP_TABLE = 16, FILE_TABLE = 20, LINE_TABLE = 24, TABLE_COUNT = 28, UNIT = 32 };
enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3, MOST_INLINED = 256 };

static uint64_t id_offset(const GoTable *table) { return table->minor < 20 ? 36 : 40; }

static uint32_t field(const GoFunction *function, uint64_t offset) {
  return bytes_uint(function->record, offset, 4);
}

static const char *string_at(Bytes strings, uint64_t offset) {
  Cursor cursor = cursor_at(strings, offset);
  const char *text = cursor_string(&cursor);
  return *text ? text : NULL;
}

static uint64_t function_count(const GoTable *table) { return MAX(table->index.size / 8, 1) - 1; }

static uint64_t start_of(const GoTable *table, uint64_t number) {
  return table->text + bytes_uint(table->index, 8 * number, 4);
}

static bool read_function(const GoTable *table, uint64_t number, GoFunction *function) {
  Bytes record =
      bytes_slice(table->functions, bytes_uint(table->index, 8 * number + 4, 4), UINT64_MAX);
  *function = (GoFunction){{start_of(table, number), start_of(table, number + 1)},
                           string_at(table->names, bytes_uint(record, NAME, 4)),
                           record,
                           bytes_uint(record, id_offset(table), 1),
                           bytes_uint(record, id_offset(table) + 1, 1)};
  return function->name && table->text + field(function, 0) == function->range.start;
}

bool go_function_at(const GoTable *table, uint64_t address, GoFunction *function) {
  if (!range_contains(table->code, address)) return false;
  uint64_t low = 0;
  for (uint64_t high = function_count(table); high - low > 1;) {
    uint64_t middle = (low + high) / 2;
    *(start_of(table, middle) <= address ? &low : &high) = middle;
  }
  /* Go's own linker lists C functions too, without the size of their frames. */
  return read_function(table, low, function) && range_contains(function->range, address) &&
         field(function, SP_TABLE);
}

bool go_function_named(const GoTable *table, const char *name, GoFunction *function) {
  for (uint64_t i = 0; i < function_count(table); i++)
    if (read_function(table, i, function) && strcmp(function->name, name) == 0) return true;
  return false;
}

/* A table is pairs of a change of the value and the length of the code that then has it. */
static int32_t value_in(const GoTable *table, const GoFunction *function, uint32_t offset,
                        uint64_t address) {
  Cursor cursor = cursor_at(table->values, offset);
  uint32_t value = UINT32_MAX;
  for (uint64_t pc = function->range.start; offset && cursor.left;) {
    uint32_t change = cursor_uleb(&cursor);
    if (!change && pc != function->range.start) break;
    value += change & 1 ? ~(change >> 1) : change >> 1;
    pc += cursor_uleb(&cursor) * table->quantum;
    if (address < pc) return (int32_t)value;
  }
  return -1;
}

int32_t go_frame_size(const GoTable *table, const GoFunction *function, uint64_t address) {
  return value_in(table, function, field(function, SP_TABLE), address);
}

const char *go_file_at(const GoTable *table, const GoFunction *function, uint64_t address) {
  int32_t number = value_in(table, function, field(function, FILE_TABLE), address);
  uint64_t slot = 4 * ((uint64_t)field(function, UNIT) + number);
  return number < 0 || slot >= table->units.size
             ? NULL
             : string_at(table->files, bytes_uint(table->units, slot, 4));
}

typedef struct {
  const char *name;
  uint8_t id;
  uint64_t caller; /* an address that has the place of the call */
} InlinedCall;

static bool find_inlined_call(const GoTable *table, const GoFunction *function, uint64_t address,
                              InlinedCall *call) {
  uint64_t lists = id_offset(table) + 4;
  uint64_t table_count = field(function, TABLE_COUNT);
  if (table_count <= INLINE_INDEX_TABLE ||
      bytes_uint(function->record, lists - 1, 1) <= INLINE_TREE_DATA)
    return false;
  int32_t index =
      value_in(table, function, field(function, lists + 4UL * INLINE_INDEX_TABLE), address);
  uint32_t tree = field(function, lists + 4 * (table_count + INLINE_TREE_DATA));
  if (index < 0 || tree == UINT32_MAX) return false;
  bool is_old = table->minor < 20;
  uint64_t size = is_old ? 20 : 16;
  Bytes record = go_file_bytes(table, table->function_data + tree + index * size, size);
  *call = (InlinedCall){string_at(table->names, bytes_uint(record, is_old ? 12 : 4, 4)),
                        bytes_uint(record, is_old ? 2 : 0, 1),
                        function->range.start + bytes_uint(record, is_old ? 16 : 8, 4)};
  return record.size && call->name;
}

bool go_is_runtimes(const char *name) {
  return g_str_has_prefix(name, "runtime.") || g_str_has_prefix(name, "runtime/internal/") ||
         g_str_has_prefix(name, "internal/runtime/");
}

static bool is_in_main_module(const GoTable *table, const char *name) {
  const char *module = table->main_module;
  return g_str_has_prefix(name, "main.") ||
         (module && g_str_has_prefix(name, module) && name[strlen(module)] &&
          strchr("./", name[strlen(module)]));
}

static SourceOrigin origin_of(const GoTable *table, const char *name, const char *file) {
  if (go_is_runtimes(name)) return ORIGIN_RUNTIME;
  if (!file || *file == '<' || g_str_has_suffix(file, "_cgo_gotypes.go") ||
      (*table->root && g_str_has_prefix(file, table->root)))
    return ORIGIN_TOOLCHAIN;
  /* With -trimpath, the standard library's files start with a folder that has no dot. A closure of
   * its has the program's name, if the function around it was inlined there. */
  bool looks_standard = !*table->root && file[strcspn(file, "./")] == '/';
  const char *module = table->main_module;
  if (is_in_main_module(table, name) &&
      (!looks_standard || !module || g_str_has_prefix(file, module)))
    return ORIGIN_PROGRAM;
  if (strstr(file, "@v")) return ORIGIN_DEPENDENCY;
  if (looks_standard) return ORIGIN_TOOLCHAIN;
  return strstr(file, "/vendor/") ? ORIGIN_DEPENDENCY : ORIGIN_PROGRAM;
}

/* As Go prints it: the compiler's names for the shapes of type arguments are left out. */
static const char *plain_name(GoTable *table, const char *name) {
  const char *open = strchr(name, '[');
  const char *close = strrchr(name, ']');
  if (!open || !close || close < open) return name;
  g_autofree char *plain = g_strdup_printf("%.*s[...%s", (int)(open - name), name, close);
  return g_string_chunk_insert_const(table->strings, plain);
}

void go_describe(GoTable *table, const GoFunction *function, uint64_t address, GArray *frames) {
  for (unsigned depth = 0, is_inlined = true; is_inlined; depth++) {
    InlinedCall call;
    is_inlined = depth < MOST_INLINED && find_inlined_call(table, function, address, &call);
    if (!is_inlined) call = (InlinedCall){function->name, function->id, 0};
    const char *file = go_file_at(table, function, address);
    int32_t line = value_in(table, function, field(function, LINE_TABLE), address);
    SourceFrame frame = {plain_name(table, call.name), file, MAX(line, 0), .language = "go",
                         .origin = origin_of(table, call.name, file)};
    if (call.id == table->wrapper_id) frame.origin = MIN(frame.origin, ORIGIN_TOOLCHAIN);
    g_array_append_val(frames, frame);
    address = call.caller;
  }
}
