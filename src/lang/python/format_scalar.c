/* Numbers and text as Python writes them, unless they are private. */
#include <math.h>
#include <stdio.h>

#include "coreinspect/base/text.h"
#include "formatter.h"

static bool hides_number(const Formatter *formatter, uint64_t bits) {
  bool hides = number_reads_as_text(formatter->reader->python->process, &bits, sizeof bits) &&
               formatter->options->hides_text;
  if (hides) g_string_append(formatter->out, "<hidden>");
  return hides;
}

static void append_count(GString *out, uint64_t count, const char *unit) {
  g_string_append_printf(out, "%" G_GUINT64_FORMAT " %s%s", count, unit, plural(count));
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

bool format_scalar_object(Formatter *formatter, ClassKind kind, uint64_t object) {
  Reader *reader = formatter->reader;
  GString *out = formatter->out;
  switch (kind) {
    case CLASS_NONE: g_string_append(out, "None"); break;
    case CLASS_BOOL: g_string_append(out, int_read(reader, object).size ? "True" : "False"); break;
    case CLASS_INT: format_int(formatter, object); break;
    case CLASS_FLOAT: format_float(formatter, object); break;
    case CLASS_STRING: format_str(formatter, object); break;
    case CLASS_BYTES: format_bytes(formatter, object); break;
    case CLASS_BYTEARRAY:
      append_count(g_string_append(out, "<bytearray of "), object_word(reader, object, 0), "byte");
      g_string_append_c(out, '>');
      break;
    default: return false;
  }
  return true;
}
