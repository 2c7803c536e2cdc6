#include "layout.h"

enum { OLDEST = 9, FIRST_SELF_DESCRIBING = 13 };

/* Before 3.13 the offsets are fixed. Each function makes the changes of one version. */

static void lay_out_3_9(PythonLayout *layout) {
  *layout = (PythonLayout){
      .runtime = {.interpreters = 32, .gil = 352},
      .interpreter = {.next = 0, .threads = 8},
      .gil = {.holder = 8, .locked = 16},
      .thread = {.next = 8,
                 .interpreter = 16,
                 .pthread = 176,
                 .frame = 24,
                 .raised_type = 88,
                 .raised = 96,
                 .raised_traceback = 104,
                 .handled = 144},
      .handled = {.value = 8, .previous = 24},
      .frame = {.previous = 24,
                .code = 32,
                .instruction = 104,
                .locals = 360,
                .index_unit = 1,
                .builtins = 40,
                .globals = 48,
                .namespace = 56},
      .class = {.shared_keys = 840},
      .generator = {.stack_top = 72, .awaited_depth = 1},
      .code = {.name = 112,
               .file = 104,
               .first_line = 40,
               .lines = 120,
               .names = 72,
               .cell_names = 88,
               .free_names = 80,
               .used_names = 64,
               .in_function = 16,
               .line_encoding = LINES_BY_START},
      .object = {.header = 16,
                 .type = 8,
                 .type_name = 24,
                 .type_flags = 168,
                 .tuple_items = 24,
                 .exception_traceback = 32},
      .string = {.state = 32, .ascii_size = 48, .compact_size = 72, .kind_bit = 2},
  };
}

#define REPLACE(group, ...) \
  layout->group = (typeof(layout->group)) { __VA_ARGS__ }

static void change_to_3_10(PythonLayout *layout) {
  layout->thread.activation = 48;
  layout->code.line_encoding = LINES_BY_LENGTH;
  REPLACE(activation, .previous = 8, .runs_one_frame = true);
  REPLACE(frame, .previous = 24, .code = 32, .instruction = 96, .locals = 352, .index_unit = 2,
          .builtins = 40, .globals = 48, .namespace = 56);
  layout->class.shared_keys = 848;
  layout->code.in_function = 48;
  REPLACE(generator, .state = 108, .stack_top = 80, .stack_base = 64, .first_suspended = -1,
          .suspended_states = 1, .awaited_depth = 1, .counts_stack = true);
}

static void change_to_3_11(PythonLayout *layout) {
  layout->interpreter.threads = 16;
  layout->object.exception_traceback = 40;
  REPLACE(runtime, .interpreters = 40, .gil = 360);
  REPLACE(thread, .next = 8, .interpreter = 16, .pthread = 152, .tid = 160, .activation = 56,
          .raised_type = 96, .raised = 104, .raised_traceback = 112, .handled = 120);
  REPLACE(activation, .previous = 16, .frame = 8);
  REPLACE(handled, .value = 0, .previous = 8);
  REPLACE(frame, .previous = 48, .code = 32, .instruction = 56, .locals = 72, .owner = 69,
          .in_object = 24, .globals = 8, .builtins = 16, .namespace = 24);
  REPLACE(class, .shared_keys = 848, .dict_before = 24, .values_before = 32);
  layout->dict.has_compact_keys = true;
  REPLACE(generator, .frame = 80, .state = 75, .stack_top = 64, .first_suspended = -1,
          .suspended_states = 1, .awaited_depth = 1, .counts_stack = true);
  REPLACE(code, .name = 128, .file = 112, .first_line = 72, .lines = 136, .names = 96, .kinds = 104,
          .instructions = 184, .first_traceable = 168, .used_names = 32, .in_function = 48,
          .line_encoding = LINES_AND_COLUMNS);
}

static void change_to_3_12(PythonLayout *layout) {
  layout->runtime.gil = 0;
  layout->code.first_line = 68;
  layout->code.instructions = 192;
  layout->code.first_traceable = 176;
  layout->object.has_tagged_integers = true;
  layout->generator.frame = 72;
  layout->generator.state = 67;
  REPLACE(interpreter, .next = 0, .threads = 72, .gil = 384);
  REPLACE(thread, .next = 8, .interpreter = 16, .pthread = 136, .tid = 144, .activation = 56,
          .raised = 96, .handled = 104);
  REPLACE(activation, .previous = 8, .frame = 0);
  REPLACE(frame, .previous = 8, .code = 0, .instruction = 56, .locals = 72, .owner = 70,
          .in_object = 24, .entry_owner = 3, .globals = 24, .builtins = 32, .namespace = 40);
  REPLACE(class, .shared_keys = 856, .dict_before = 24);
  REPLACE(string, .state = 32, .ascii_size = 40, .compact_size = 56, .kind_bit = 2);
}

/* From 3.13 on, _PyRuntime starts with a table of offsets, _Py_DebugOffsets. That covers every
 * build of a version, but the table's own layout changes from one version to the next. */
enum { AT_VERSION = 8, AT_FREE_THREADED = 16, AT_INTERPRETERS = 40, LARGEST_OFFSET = 1 << 20 };

typedef struct {
  /* Where in the table each group of entries starts. */
  Offset gil, thread, thread_ids, frame, code, object, tuple, string;
  /* Where it has two entries that only builds without the GIL use, or 0. */
  Offset code_copy, copies;
  /* What it leaves out. */
  Offset first_traceable_after_lines, raised_after_frame, shared_keys;
  uint8_t pointer_tags, kind_bit_without_gil;
  uint8_t first_suspended, suspended_states, awaited_depth;
  bool counts_stack, rlock_is_parked_on;
} TableLayout;

static const TableLayout table_layouts[] = {
    /* 3.13 */
    {.gil = 112,
     .thread = 168,
     .thread_ids = 192,
     .frame = 232,
     .code = 280,
     .object = 352,
     .tuple = 408,
     .string = 544,
     .first_traceable_after_lines = 48,
     .raised_after_frame = 40,
     .shared_keys = 856,
     .kind_bit_without_gil = 2,
     .first_suspended = -2,
     .suspended_states = 2,
     .awaited_depth = 1,
     .counts_stack = true},
    /* 3.14 */
    {.gil = 120,
     .thread = 192,
     .thread_ids = 216,
     .frame = 256,
     .code = 320,
     .object = 400,
     .tuple = 456,
     .string = 624,
     .code_copy = 304,
     .copies = 392,
     .first_traceable_after_lines = 56,
     .pointer_tags = 1,
     .raised_after_frame = 40,
     .shared_keys = 856,
     .kind_bit_without_gil = 8,
     .first_suspended = -2,
     .suspended_states = 2,
     .awaited_depth = 1,
     .rlock_is_parked_on = true},
    /* 3.15 */
    {.gil = 120,
     .thread = 192,
     .thread_ids = 240,
     .frame = 320,
     .code = 384,
     .object = 464,
     .tuple = 552,
     .string = 720,
     .code_copy = 368,
     .copies = 456,
     .first_traceable_after_lines = 56,
     .pointer_tags = 1,
     .raised_after_frame = 64,
     .shared_keys = 864,
     .kind_bit_without_gil = 8,
     .first_suspended = 1,
     .suspended_states = 3,
     .awaited_depth = 2,
     .rlock_is_parked_on = true},
};

typedef struct {
  Bytes bytes;
  bool is_bad;
} Table;

static Offset word_of(const Table *table) { return table->bytes.platform.word_size; }

static Offset entry(Table *table, Offset group, unsigned index) {
  Cursor cursor = cursor_at(table->bytes, group + index * word_of(table));
  uint64_t offset = cursor_word(&cursor);
  table->is_bad |= cursor.failed || offset > LARGEST_OFFSET;
  return (Offset)offset;
}

static void read_thread_offsets(Table *table, const TableLayout *at, PythonLayout *layout) {
  enum { AT_INTERPRETER = 64 };
  layout->runtime.interpreters = entry(table, AT_INTERPRETERS, 0);
  layout->interpreter.next = entry(table, AT_INTERPRETER, 0);
  layout->interpreter.threads = entry(table, AT_INTERPRETER, 1);
  layout->interpreter.gil = entry(table, at->gil, 0);
  /* The GIL's members are given from the start of the interpreter that owns it. */
  layout->gil.locked = entry(table, at->gil, 3) - entry(table, at->gil, 1);
  layout->gil.holder = entry(table, at->gil, 4) - entry(table, at->gil, 1);
  layout->gil.can_be_disabled = entry(table, AT_FREE_THREADED, 0);
  layout->thread.next = entry(table, at->thread, 0);
  layout->thread.interpreter = entry(table, at->thread, 1);
  layout->thread.frame = entry(table, at->thread, 2);
  layout->thread.pthread = entry(table, at->thread_ids, 0);
  layout->thread.tid = entry(table, at->thread_ids, 1);
  layout->thread.raised = layout->thread.frame + at->raised_after_frame;
  layout->thread.handled = layout->thread.raised + word_of(table);
  layout->thread.size = entry(table, at->thread - 2 * word_of(table), 0);
  layout->handled.previous = word_of(table);
}

static void read_code_offsets(Table *table, const TableLayout *at, PythonLayout *layout) {
  layout->frame.previous = entry(table, at->frame, 0);
  layout->frame.code = entry(table, at->frame, 1);
  layout->frame.instruction = entry(table, at->frame, 2);
  layout->frame.locals = entry(table, at->frame, 3);
  layout->frame.owner = entry(table, at->frame, 4);
  layout->frame.code_copy = at->code_copy ? entry(table, at->code_copy, 0) : 0;
  layout->frame.entry_owner = 3;
  layout->frame.globals = 3 * word_of(table);
  layout->frame.builtins = 4 * word_of(table);
  layout->frame.namespace = 5 * word_of(table);
  layout->frame.pointer_tags = at->pointer_tags;
  layout->code.file = entry(table, at->code, 0);
  layout->code.name = entry(table, at->code, 2);
  layout->code.lines = entry(table, at->code, 3);
  layout->code.first_line = entry(table, at->code, 4);
  layout->code.names = entry(table, at->code, 6);
  layout->code.kinds = entry(table, at->code, 7);
  layout->code.instructions = entry(table, at->code, 8);
  layout->code.copies = at->copies ? entry(table, at->copies, 0) : 0;
  layout->code.first_traceable = layout->code.lines + at->first_traceable_after_lines;
  layout->code.line_encoding = LINES_AND_COLUMNS;
}

static void read_object_offsets(Table *table, const TableLayout *at, PythonLayout *layout) {
  layout->object.header = entry(table, at->object, 0);
  layout->object.type = entry(table, at->object, 1);
  layout->object.type_name = entry(table, at->object, 3);
  layout->object.type_flags = entry(table, at->object, 5);
  layout->object.tuple_items = entry(table, at->tuple, 0);
  layout->object.exception_traceback = layout->object.header + 3 * word_of(table);
  layout->object.has_tagged_integers = true;
  layout->frame.in_object = layout->object.header + word_of(table);
  /* Without the GIL, no header of the collector's lies between an instance and its dict. */
  REPLACE(class, .shared_keys = at->shared_keys,
          .dict_before = layout->gil.can_be_disabled ? 8 : 24);
  REPLACE(dict, .has_compact_keys = true, .values_have_header = true);
  layout->code.used_names = layout->object.header + 2 * word_of(table);
  layout->code.in_function = layout->object.header + 4 * word_of(table);
  REPLACE(generator, .frame = layout->object.header + 56, .state = layout->object.header + 51,
          .stack_top = 64, .first_suspended = at->first_suspended,
          .suspended_states = at->suspended_states, .awaited_depth = at->awaited_depth,
          .counts_stack = at->counts_stack);
  layout->rlock_is_parked_on = at->rlock_is_parked_on;
  layout->string.state = entry(table, at->string, 0);
  layout->string.ascii_size = entry(table, at->string, 2);
  layout->string.compact_size = layout->string.ascii_size + 2 * word_of(table);
  layout->string.kind_bit = layout->gil.can_be_disabled ? at->kind_bit_without_gil : 2;
}

uint32_t python_declared_version(Bytes runtime) {
  return bytes_start_with(runtime, "xdebugpy") ? (uint32_t)bytes_uint(runtime, AT_VERSION, 8) : 0;
}

Absence python_layout_for(unsigned minor_version, Bytes runtime, PythonLayout *layout) {
  if (!platforms_equal(runtime.platform, (Platform){.word_size = sizeof(uint64_t)}) ||
      minor_version < OLDEST ||
      minor_version >= FIRST_SELF_DESCRIBING + G_N_ELEMENTS(table_layouts))
    return ABSENT_UNSUPPORTED;
  if (minor_version < FIRST_SELF_DESCRIBING) {
    lay_out_3_9(layout);
    if (minor_version >= 10) change_to_3_10(layout);
    if (minor_version >= 11) change_to_3_11(layout);
    if (minor_version >= 12) change_to_3_12(layout);
    return PRESENT;
  }
  const TableLayout *at = &table_layouts[minor_version - FIRST_SELF_DESCRIBING];
  Table table = {runtime, !python_declared_version(runtime)};
  *layout = (PythonLayout){0};
  read_thread_offsets(&table, at, layout);
  read_code_offsets(&table, at, layout);
  read_object_offsets(&table, at, layout);
  return table.is_bad || !layout->thread.frame ? ABSENT_CORRUPT : PRESENT;
}
