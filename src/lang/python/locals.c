/* A frame's variables. They lie in one array: arguments and locals, then cells, then free ones. */
#include "private.h"

enum { MOST_LOCALS = 1000, KIND_CELL = 0x40, KIND_FREE = 0x80 };

typedef struct {
  const Python *python;
  const FormatOptions *options;
  uint64_t next_slot;
  GArray *locals;
} Listing;

static void add_local(Listing *listing, uint64_t name, bool is_in_cell) {
  Reader reader = reader_of(listing->python);
  Local local = {.name = string_as_name(&reader, name)};
  bool has_name = !reader.absence;
  uint64_t object =
      reader_word(&reader, listing->next_slot) & ~(uint64_t)reader.layout->frame.pointer_tags;
  listing->next_slot += reader_words(&reader, 1);
  /* An argument is put into its cell only when the function starts to run. */
  if (object && is_in_cell && object_is(&reader, object, "cell"))
    object = object_word(&reader, object, 0);
  if (!has_name || (!object && !reader.absence)) {
    local_clear(&local);
    return;
  }
  g_autofree char *type = python_type_name(&reader, object_type(&reader, object));
  g_autoptr(GString) value = g_string_new(NULL);
  local.is_cut = !python_format_object(&reader, object, listing->options, value);
  local.absence = reader.absence;
  if (!local.absence) {
    local.type = g_steal_pointer(&type);
    local.value = g_strdup(value->str);
  }
  g_array_append_val(listing->locals, local);
}

static void add_locals(Listing *listing, Reader *reader, uint64_t code, Offset field) {
  const PythonLayout *layout = reader->layout;
  uint64_t names = reader_word(reader, code + field);
  uint64_t count = object_length(reader, names, FLAG_TUPLE);
  uint64_t kinds = layout->code.kinds ? reader_word(reader, code + layout->code.kinds) : 0;
  if (kinds) reader_expect(reader, object_length(reader, kinds, FLAG_BYTES) == count);
  uint64_t end = listing->next_slot + reader_words(reader, count);
  for (uint64_t i = 0; i < MIN(count, MOST_LOCALS) && !reader->absence; i++)
    add_local(
        listing, tuple_item(reader, names, i),
        kinds ? reader_uint(reader, bytes_contents(reader, kinds) + i, 1) & (KIND_CELL | KIND_FREE)
              : field != layout->code.names);
  listing->next_slot = end;
}

GArray *python_locals(void *python, const void *record, const FormatOptions *options) {
  const PythonFrame *frame = record;
  const PythonLayout *layout = &((const Python *)python)->layout;
  Listing listing = {python, options, frame->address + layout->frame.locals,
                     g_array_new(FALSE, FALSE, sizeof(Local))};
  g_array_set_clear_func(listing.locals, local_clear);
  Reader reader = reader_of(python);
  const Offset fields[] = {layout->code.names, layout->code.cell_names, layout->code.free_names};
  for (size_t i = 0; i < G_N_ELEMENTS(fields) && fields[i]; i++)
    add_locals(&listing, &reader, frame->site->code->address, fields[i]);
  return listing.locals;
}
