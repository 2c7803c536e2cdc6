/* Containers as Python writes them, and instances with their attributes. */
#include "coreinspect/base/text.h"
#include "formatter.h"

static void format_object(Formatter *formatter, uint64_t object);

static void append_absence(Formatter *formatter, Absence absence) {
  absence_append(formatter->out, absence);
  formatter->is_cut = true;
}

/* A part that cannot be read does not take the whole with it. */
static void format_part(Formatter *formatter, uint64_t object) {
  gsize start = formatter->out->len;
  if (formatter->reader->absence) return;
  if (object)
    format_object(formatter, object);
  else
    g_string_append(formatter->out, "<not yet set>");
  if (!formatter->reader->absence) return;
  g_string_truncate(formatter->out, start);
  append_absence(formatter, formatter->reader->absence);
  formatter->reader->absence = PRESENT;
}

/* Starts the part with this index; false if there is no room for it. */
static bool begin_part(Formatter *formatter, uint64_t index, uint64_t count) {
  const FormatLimits *limits = &formatter->options->limits;
  if (index) g_string_append(formatter->out, ", ");
  if (formatter->depth <= limits->depth && index < limits->elements &&
      formatter->parts++ < limits->parts)
    return true;
  formatter->is_cut = true;
  g_string_append_printf(formatter->out, "... %" G_GUINT64_FORMAT " more", count - index);
  return false;
}

static void append_name(Formatter *formatter, uint64_t string) {
  g_autofree char *name = string_as_name(formatter->reader, string);
  text_append_escaped(formatter->out, name, strlen(name), 0);
}

/* `fields` is a named tuple's tuple of names, or 0. */
static void format_items(Formatter *formatter, Items items, const char *brackets, uint64_t fields) {
  Reader *reader = formatter->reader;
  g_string_append_c(formatter->out, brackets[0]);
  formatter->depth++;
  for (uint64_t key, value; items_next(reader, &items, &key, &value) &&
                            begin_part(formatter, items.given - 1, items.count);) {
    if (fields) append_name(formatter, tuple_item(reader, fields, items.given - 1));
    if (fields) g_string_append_c(formatter->out, '=');
    format_part(formatter, key);
    if (!items_are_pairs(&items)) continue;
    g_string_append(formatter->out, ": ");
    format_part(formatter, value);
  }
  formatter->depth--;
  g_string_append(formatter->out, brackets + 1);
}

static uint64_t fields_of(Reader *reader, const PythonClass *class, uint64_t tuple) {
  uint64_t fields = class->is_built_in ? 0 : object_stored(reader, tuple, "_fields");
  return fields && object_is(reader, fields, "tuple") &&
                 object_word(reader, fields, 0) == object_word(reader, tuple, 0)
             ? fields
             : 0;
}

/* What has no literal of its own is wrapped in its class's name. */
static void format_built_in(Formatter *formatter, const PythonClass *class, const char *name,
                            uint64_t object) {
  Reader *reader = formatter->reader;
  Items items = items_of(reader, object);
  uint64_t fields = class->kind == CLASS_TUPLE ? fields_of(reader, class, object) : 0;
  bool is_empty_set = class->kind == CLASS_SET && !items.count;
  bool is_wrapped = !class->is_built_in || is_empty_set || class->kind == CLASS_DEQUE ||
                    class->kind == CLASS_ORDERED_DICT || g_str_has_prefix(name, "frozen");
  if (is_wrapped) g_string_append_printf(formatter->out, "%s%s", name, fields ? "" : "(");
  if (!format_scalar_object(formatter, class->kind, object) && !is_empty_set)
    format_items(formatter, items,
                 class->kind == CLASS_TUPLE ? (items.count == 1 && !fields ? "(,)" : "()")
                 : class->kind == CLASS_LIST || class->kind == CLASS_DEQUE ? "[]"
                                                                           : "{}",
                 fields);
  if (is_wrapped && !fields) g_string_append_c(formatter->out, ')');
}

typedef struct {
  char *name; /* NULL if it may be data, and is shown as any other key */
  uint64_t key, value;
} Attribute;

static void attribute_clear(void *attribute) { g_free(((Attribute *)attribute)->name); }

/* Gives how many there are; of a great many, only the first are listed. */
static uint64_t list_attributes(Reader *reader, const PythonClass *class, uint64_t object,
                                GArray *attributes) {
  enum { MOST_LISTED = 1024 };
  g_autoptr(GString) name = g_string_new(NULL);
  FOR_EACH_ELEMENT (const uint64_t, base, class->bases) {
    uint64_t member = 0;
    for (unsigned i = 0; (member = class_member(reader, *base, i, name)); i++) {
      uint64_t value = member_slot(reader, object, member);
      if (value) g_array_append_val(attributes, ((Attribute){g_strdup(name->str), 0, value}));
    }
  }
  Items items = object_attributes(reader, object);
  uint64_t count = attributes->len + items.count;
  for (Attribute next;
       attributes->len < MOST_LISTED && items_next(reader, &items, &next.key, &next.value);) {
    next.name = python_code_has_name(reader->python, class, next.key)
                    ? string_as_name(reader, next.key)
                    : NULL;
    g_array_append_val(attributes, next);
  }
  return count;
}

static int put_underscores_last(const void *a, const void *b) {
  const char *names[] = {((const Attribute *)a)->name, ((const Attribute *)b)->name};
  return (names[0] && *names[0] == '_') - (names[1] && *names[1] == '_');
}

static void format_attributes(Formatter *formatter, const PythonClass *class, uint64_t object) {
  Reader reader = *formatter->reader;
  g_autoptr(GArray) attributes = g_array_new(FALSE, FALSE, sizeof(Attribute));
  g_array_set_clear_func(attributes, attribute_clear);
  uint64_t count = list_attributes(&reader, class, object, attributes);
  if (!count && !reader.absence) return;
  /* A base class's bookkeeping must not crowd out the rest. */
  if (count > formatter->options->limits.elements) g_array_sort(attributes, put_underscores_last);
  g_string_append(formatter->out, " {");
  formatter->depth++;
  formatter->is_in_instance = true;
  for (guint i = 0; i < attributes->len && begin_part(formatter, i, count); i++) {
    const Attribute *attribute = &g_array_index(attributes, Attribute, i);
    if (attribute->name)
      text_append_escaped(formatter->out, attribute->name, strlen(attribute->name), 0);
    else
      format_part(formatter, attribute->key);
    g_string_append(formatter->out, " = ");
    format_part(formatter, attribute->value);
  }
  if (reader.absence && attributes->len) g_string_append(formatter->out, ", ");
  if (reader.absence) append_absence(formatter, reader.absence);
  formatter->is_in_instance = false;
  formatter->depth--;
  g_string_append_c(formatter->out, '}');
}

static void format_object(Formatter *formatter, uint64_t object) {
  Reader *reader = formatter->reader;
  Value value = object_value(reader, object);
  if (value.absence ||
      inspector_summarize(reader->python->inspector, value, formatter->options, formatter->out))
    return;
  const PythonClass *class = object_class(reader, object);
  g_autofree char *name =
      python_type_name(reader, class->kind == CLASS_TYPE ? object : class->address);
  if (reader->absence) return;
  if (class->kind == CLASS_TYPE) {
    g_string_append_printf(formatter->out, "<class %s>", name);
  } else if (class->kind && class->kind < CLASS_TYPE) {
    format_built_in(formatter, class, strchr(name, '.') ? strrchr(name, '.') + 1 : name, object);
  } else {
    g_string_append_printf(formatter->out, "<%s at 0x%" G_GINT64_MODIFIER "x>", name, object);
    /* One step only: an instance leads to most of the program. */
    if (!formatter->is_in_instance && formatter->depth < formatter->options->limits.depth &&
        class->kind != CLASS_MODULE)
      format_attributes(formatter, class, object);
  }
}

bool python_format_object(Reader *reader, uint64_t object, const FormatOptions *options,
                          GString *out) {
  Formatter formatter = {reader, options, .out = out};
  format_object(&formatter, object);
  return !formatter.is_cut;
}
