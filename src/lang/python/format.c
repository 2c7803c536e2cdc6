/* Simple objects as Python writes them, and all others by their type and address. */
#include <math.h>
#include <stdio.h>

#include "coreinspect/base/text.h"
#include "private.h"

typedef struct {
  Reader *reader;
  const FormatOptions *options;
  GString *out;
  unsigned depth, parts;
  bool is_cut;
} Formatter;

static void format_object(Formatter *formatter, uint64_t object);

static bool hides_number(const Formatter *formatter, uint64_t bits) {
  bool hides = number_reads_as_text(formatter->reader->python->process, &bits, sizeof bits) &&
               formatter->options->hides_text;
  if (hides) g_string_append(formatter->out, "<hidden>");
  return hides;
}

static void append_count(GString *out, uint64_t count, const char *unit) {
  g_string_append_printf(out, "%" G_GUINT64_FORMAT " %s%s", count, unit, count == 1 ? "" : "s");
}

static void format_none(Formatter *formatter, uint64_t object G_GNUC_UNUSED) {
  g_string_append(formatter->out, "None");
}

static void format_bool(Formatter *formatter, uint64_t object) {
  g_string_append(formatter->out, int_read(formatter->reader, object).size ? "True" : "False");
}

/* An int of over 64 bits is not shown, since it is more often a key than a quantity. */
static void format_int(Formatter *formatter, uint64_t object) {
  PythonInt number = int_read(formatter->reader, object);
  if (number.bits > 64)
    g_string_append_printf(formatter->out, "<int of %" G_GUINT64_FORMAT " bits>", number.bits);
  else if (!hides_number(formatter, number.size))
    g_string_append_printf(formatter->out, "%s%" G_GUINT64_FORMAT, number.is_negative ? "-" : "",
                           number.size);
}

static void format_float(Formatter *formatter, uint64_t object) {
  uint64_t bits = object_word(formatter->reader, object, 0);
  double number = real_from_bits(bits, sizeof number);
  if (!isfinite(number)) {
    g_string_append(formatter->out, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
    return;
  }
  char text[64];
  int decimals = -1;
  do snprintf(text, sizeof text, "%.*e", ++decimals, number);
  while (strtod(text, NULL) != number && decimals < DBL_DECIMAL_DIG);
  int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
  if (exponent >= -4 && exponent < 16)
    snprintf(text, sizeof text, "%.*f", MAX(decimals - exponent, 1), number);
  if (real_is_round(number, decimals + 1, sizeof number) || !hides_number(formatter, bits))
    g_string_append(formatter->out, text);
}

static bool hides_text(const Formatter *formatter, uint64_t length, const char *unit) {
  if (!length || !formatter->options->hides_text) return false;
  append_count(g_string_append_c(formatter->out, '<'), length, unit);
  g_string_append(formatter->out, " hidden>");
  return true;
}

static void append_quoted(Formatter *formatter, const GString *text, uint64_t length) {
  g_string_append_c(formatter->out, '\'');
  text_append_escaped(formatter->out, text->str, text->len, '\'');
  formatter->is_cut |= length > formatter->options->limits.characters;
  g_string_append(formatter->out, length > formatter->options->limits.characters ? "'..." : "'");
}

static void format_str(Formatter *formatter, uint64_t object) {
  g_autoptr(GString) text = g_string_new(NULL);
  uint64_t length =
      string_append(formatter->reader, object, formatter->options->limits.characters, text);
  if (!hides_text(formatter, length, "character")) append_quoted(formatter, text, length);
}

static void format_bytes(Formatter *formatter, uint64_t object) {
  Reader *reader = formatter->reader;
  uint64_t length = object_length(reader, object, FLAG_BYTES);
  uint64_t contents = bytes_contents(reader, object);
  if (!reader_expect(reader, !reader_uint(reader, contents + length, 1)) ||
      hides_text(formatter, length, "byte"))
    return;
  g_string_append(formatter->out, "b'");
  uint64_t shown = MIN(length, formatter->options->limits.characters);
  /* One at a time, since they are not characters. */
  for (uint64_t i = 0; i < shown; i++)
    text_append_escaped(formatter->out, &(char){(char)reader_uint(reader, contents + i, 1)}, 1,
                        '\'');
  formatter->is_cut |= shown < length;
  g_string_append(formatter->out, shown < length ? "'..." : "'");
}

static void format_items(Formatter *formatter, uint64_t items, uint64_t count) {
  const FormatLimits *limits = &formatter->options->limits;
  formatter->depth++;
  for (uint64_t i = 0; i < count && !formatter->reader->absence; i++) {
    if (i) g_string_append(formatter->out, ", ");
    if (formatter->depth > limits->depth || i >= limits->elements ||
        formatter->parts++ >= limits->parts) {
      formatter->is_cut = true;
      g_string_append_printf(formatter->out, "... %" G_GUINT64_FORMAT " more", count - i);
      break;
    }
    uint64_t item = reader_word(formatter->reader, items + reader_words(formatter->reader, i));
    if (item)
      format_object(formatter, item);
    else
      g_string_append(formatter->out, "<not yet set>");
  }
  formatter->depth--;
}

static void format_tuple(Formatter *formatter, uint64_t object) {
  uint64_t count = object_length(formatter->reader, object, FLAG_TUPLE);
  g_string_append_c(formatter->out, '(');
  format_items(formatter, object + formatter->reader->layout->object.tuple_items, count);
  g_string_append(formatter->out, count == 1 ? ",)" : ")");
}

static void format_list(Formatter *formatter, uint64_t object) {
  enum { COUNT, ITEMS, CAPACITY };
  Reader *reader = formatter->reader;
  uint64_t count = object_word(reader, object, COUNT);
  reader_expect(reader, count <= object_word(reader, object, CAPACITY));
  g_string_append_c(formatter->out, '[');
  format_items(formatter, object_word(reader, object, ITEMS), count);
  g_string_append_c(formatter->out, ']');
}

static void format_size(Formatter *formatter, uint64_t object, unsigned word, const char *unit) {
  Reader *reader = formatter->reader;
  g_autofree char *type = python_type_name(reader, object_type(reader, object));
  g_string_append_printf(formatter->out, "<%s of ", type);
  append_count(formatter->out, object_word(reader, object, word), unit);
  g_string_append_c(formatter->out, '>');
}

static void format_dict(Formatter *formatter, uint64_t object) {
  format_size(formatter, object, 0, "item");
}

static void format_set(Formatter *formatter, uint64_t object) {
  format_size(formatter, object, 1, "item");
}

static void format_bytearray(Formatter *formatter, uint64_t object) {
  format_size(formatter, object, 0, "byte");
}

static void format_object(Formatter *formatter, uint64_t object) {
  static const struct {
    const char *type;
    void (*format)(Formatter *formatter, uint64_t object);
  } simple[] = {
      {"NoneType", format_none}, {"bool", format_bool},     {"int", format_int},
      {"float", format_float},   {"str", format_str},       {"bytes", format_bytes},
      {"tuple", format_tuple},   {"list", format_list},     {"dict", format_dict},
      {"set", format_set},       {"frozenset", format_set}, {"bytearray", format_bytearray}};
  Reader *reader = formatter->reader;
  Value value = object_value(reader, object);
  if (value.absence ||
      inspector_summarize(reader->python->inspector, value, formatter->options, formatter->out))
    return;
  uint64_t flags = object_flags(reader, object);
  g_autofree char *name =
      python_type_name(reader, flags & FLAG_TYPE ? object : object_type(reader, object));
  if (flags & FLAG_TYPE) {
    g_string_append_printf(formatter->out, "<class %s>", name);
    return;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(simple) && !(flags & FLAG_HEAP_TYPE); i++) {
    if (strcmp(name, simple[i].type) != 0) continue;
    simple[i].format(formatter, object);
    return;
  }
  g_string_append_printf(formatter->out, "<%s at 0x%" G_GINT64_MODIFIER "x>", name, object);
}

bool python_format_object(Reader *reader, uint64_t object, const FormatOptions *options,
                          GString *out) {
  Formatter formatter = {reader, options, .out = out};
  format_object(&formatter, object);
  return !formatter.is_cut;
}
