/* Python's objects as values of the expression language. */
#include "private.h"

static Reader reader_in(const Python *python, const Stack *stack) {
  Reader reader = reader_of(python);
  reader.thread = g_hash_table_lookup(python->threads, stack);
  return reader;
}

static Reader reader_for(Value object) { return reader_in(object.model->state, object.stack); }

Value object_value(Reader *reader, uint64_t object) {
  if (object) object_type(reader, object);
  if (reader->absence || !object)
    return value_absent(NULL, reader->absence ? reader->absence : ABSENT_NOT_INITIALIZED);
  return (Value){.form = VALUE_OBJECT,
                 .address = object,
                 .model = &reader->python->model,
                 .stack = reader->thread ? reader->thread->stack : NULL};
}

static Value recognise(void *python, const Stack *stack, uint64_t address) {
  Reader reader = reader_in(python, stack);
  return object_is_alive(&reader, address) ? object_value(&reader, address)
                                           : value_absent(NULL, ABSENT_NOT_RECOGNISED);
}

static Value module(void *python, const Stack *stack, const char *name) {
  Reader reader = reader_in(python, stack);
  return object_value(&reader, python_module(&reader, name));
}

static bool variable(void *python, const Stack *stack, const void *frame, const char *name,
                     Value *value) {
  Reader reader = reader_in(python, stack);
  uint64_t object = 0;
  bool is_found = python_find_variable(&reader, frame, name, &object);
  *value = object_value(&reader, object);
  return is_found || reader.absence;
}

static Value attribute(Value object, const char *name) {
  Reader reader = reader_for(object);
  return object_attribute(&reader, object.address, name);
}

static Value number(Value object) {
  Reader reader = reader_for(object);
  Inspector *inspector = reader.python->inspector;
  ClassKind kind = object_class(&reader, object.address)->kind;
  if (kind != CLASS_FLOAT && kind != CLASS_INT && kind != CLASS_BOOL)
    return value_absent(NULL, reader.absence ? reader.absence : ABSENT_INVALID);
  PythonInt integer = kind == CLASS_FLOAT
                          ? (PythonInt){.size = object_word(&reader, object.address, 0)}
                          : int_read(&reader, object.address);
  bool is_long = integer.size <= (uint64_t)INT64_MAX + integer.is_negative;
  if (reader.absence || integer.bits > 64 || (integer.is_negative && !is_long))
    return value_absent(NULL, reader.absence ? reader.absence : ABSENT_UNSUPPORTED);
  const char *type = kind == CLASS_FLOAT  ? "double"
                     : kind == CLASS_BOOL ? "bool"
                     : is_long            ? "long"
                                          : "unsigned long";
  return value_from_integer(inspector, builtin_type(inspector, type),
                            integer.is_negative ? -integer.size : integer.size);
}

static Absence text(Value object, size_t limit, GString *out) {
  Reader reader = reader_for(object);
  if (object_class(&reader, object.address)->kind != CLASS_STRING) return ABSENT_INVALID;
  gsize start = out->len;
  bool is_cut = string_append(&reader, object.address, limit, out) > limit;
  if (reader.absence) g_string_truncate(out, start);
  return reader.absence ? reader.absence : is_cut ? ABSENT_OVER_BUDGET : PRESENT;
}

static bool is_nothing(Value object) {
  Reader reader = reader_for(object);
  return object_class(&reader, object.address)->kind == CLASS_NONE;
}

/* A container's indexes only grow. */
static Value item_at(Container *container, uint64_t index) {
  Reader reader = reader_for(container->inner);
  Items *items = container->walk;
  uint64_t key = 0;
  uint64_t value = 0;
  if (items->kind == ITEMS_ARRAY) items->given = index;
  while (items->given <= index && items_next(&reader, items, &key, &value)) continue;
  container->absence = reader.absence;
  Reader other = reader;
  container->partner = object_value(&other, value);
  return object_value(&reader, key);
}

static void open_container(Container *container, Value object) {
  Reader reader = reader_for(object);
  ClassKind kind = object_class(&reader, object.address)->kind;
  Items items = items_of(&reader, object.address);
  if (kind == CLASS_STRING || kind == CLASS_BYTES || kind == CLASS_BYTEARRAY) {
    container->kind = CONTAINER_STRING;
    container->count = object_word(&reader, object.address, 0);
  } else if (items.kind) {
    container->kind = items_are_pairs(&items) ? CONTAINER_MAP : CONTAINER_SEQUENCE;
    container->count = items.count;
    container->inner = object;
    container->walk = g_memdup2(&items, sizeof items);
    container->at = item_at;
  }
  container->absence = reader.absence;
}

static char *const *names_of_class(Value object) {
  Reader reader = reader_for(object);
  return class_names(&reader, object_class(&reader, object.address));
}

static FormatResult format(Value object, const FormatOptions *options, GString *out) {
  Reader reader = reader_for(object);
  bool is_whole = python_format_object(&reader, object.address, options, out);
  return (FormatResult){reader.absence, !is_whole};
}

const ObjectModel *python_objects(void *state, Inspector *inspector) {
  Python *python = state;
  python->inspector = inspector;
  python->model =
      (ObjectModel){python, recognise,  module,         variable,       attribute, number,
                    text,   is_nothing, open_container, names_of_class, format};
  return python->runtime.state == PYTHON_RUNNING ? &python->model : NULL;
}
