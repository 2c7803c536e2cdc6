/* A frame's variables. They lie in one array: arguments and locals, then cells, then free ones. */
#include "private.h"

enum { MOST_LOCALS = 1000, KIND_HIDDEN = 0x10, KIND_CELL = 0x40, KIND_FREE = 0x80 };

typedef struct {
  uint64_t name, place;
  uint8_t kind;
} Slot;

static GArray *list_slots(Reader *reader, const PythonFrame *frame) {
  const PythonLayout *layout = reader->layout;
  GArray *slots = g_array_new(FALSE, FALSE, sizeof(Slot));
  uint64_t code = frame->site->code->address;
  uint64_t first = frame->address + layout->frame.locals;
  const Offset fields[] = {layout->code.names, layout->code.cell_names, layout->code.free_names};
  for (size_t group = 0; group < G_N_ELEMENTS(fields) && fields[group]; group++) {
    uint64_t names = reader_word(reader, code + fields[group]);
    uint64_t count = object_length(reader, names, FLAG_TUPLE);
    uint64_t kinds = layout->code.kinds ? reader_word(reader, code + layout->code.kinds) : 0;
    if (kinds) reader_expect(reader, object_length(reader, kinds, FLAG_BYTES) == count);
    for (uint64_t i = 0; i < MIN(count, MOST_LOCALS); i++) {
      Slot slot = {tuple_item(reader, names, i), first + reader_words(reader, i),
                   kinds   ? reader_uint(reader, bytes_contents(reader, kinds) + i, 1)
                   : group ? KIND_CELL
                           : 0};
      if (!reader->absence) g_array_append_val(slots, slot);
    }
    first += reader_words(reader, count);
  }
  return slots;
}

static uint64_t read_slot(Reader *reader, const Slot *slot) {
  uint64_t object =
      reader_word(reader, slot->place) & ~(uint64_t)reader->layout->frame.pointer_tags;
  /* An argument is put into its cell only when the function starts to run. */
  return object && slot->kind & (KIND_CELL | KIND_FREE) && object_is(reader, object, "cell")
             ? object_word(reader, object, 0)
             : object;
}

static void add_local(Reader reader, const Slot *slot, const FormatOptions *options,
                      GArray *locals) {
  Local local = {.name = string_as_name(&reader, slot->name)};
  bool has_name = !reader.absence;
  uint64_t object = read_slot(&reader, slot);
  if (!has_name || (!object && !reader.absence)) {
    local_clear(&local);
    return;
  }
  g_autofree char *type = python_type_name(&reader, object_type(&reader, object));
  g_autoptr(GString) value = g_string_new(NULL);
  local.is_cut = !python_format_object(&reader, object, options, value);
  local.absence = reader.absence;
  if (!local.absence) {
    local.type = g_steal_pointer(&type);
    local.value = g_strdup(value->str);
  }
  g_array_append_val(locals, local);
}

GArray *python_locals(void *python, const void *record, const FormatOptions *options) {
  const PythonFrame *frame = record;
  GArray *locals = g_array_new(FALSE, FALSE, sizeof(Local));
  g_array_set_clear_func(locals, local_clear);
  Reader reader = reader_of(python);
  g_autoptr(GArray) slots = list_slots(&reader, frame);
  reader = reader_of(python);
  reader.thread = frame->thread;
  FOR_EACH_ELEMENT (const Slot, slot, slots) add_local(reader, slot, options, locals);
  return locals;
}

bool python_find_variable(Reader *reader, const PythonFrame *frame, const char *name,
                          uint64_t *object) {
  const PythonLayout *layout = reader->layout;
  g_autoptr(GArray) slots = list_slots(reader, frame);
  bool is_local = false;
  uint64_t place = 0;
  g_autofree char *placed =
      g_ascii_string_to_unsigned(name, 10, 0, MOST_LOCALS, &place, NULL) && place < slots->len
          ? string_as_name(reader, g_array_index(slots, Slot, place).name)
          : NULL;
  if (placed) name = placed;
  /* Before 3.11, an argument that is captured has a second slot. */
  FOR_EACH_ELEMENT (const Slot, slot, slots) {
    if (!string_equals(reader, slot->name, name)) continue;
    if ((*object = read_slot(reader, slot))) return true;
    is_local |= !(slot->kind & KIND_HIDDEN);
  }
  /* The body of a class, and code that `exec` runs, keep their names in a dict. */
  const Offset scopes[] = {layout->frame.namespace, layout->frame.globals, layout->frame.builtins};
  for (size_t i = 0; i < G_N_ELEMENTS(scopes) && !is_local; i++) {
    uint64_t scope = reader_word(reader, frame->address + scopes[i]);
    if (scope && !(object_flags(reader, scope) & FLAG_DICT) && !reader->absence)
      reader->absence = ABSENT_UNSUPPORTED;
    if ((*object = dict_find(reader, scope, name))) return true;
  }
  return is_local;
}
