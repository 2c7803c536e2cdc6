/* `echo` and `printf`. Each value is converted to what its conversion takes. */
#include "coreinspect/base/text.h"
#include "coreinspect/value/container.h"
#include "shell_commands.h"

enum { WIDEST_FIELD_DIGITS = 3, LONGEST_STRING = 1 << 16 };

typedef struct {
  char *layout;  /* "%", the flags, the width and the precision */
  unsigned size; /* of an integer, in bytes */
  char letter;
} Conversion;

static void conversion_clear(Conversion *conversion) { g_free(conversion->layout); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conversion, conversion_clear)

/* A backslash at the end stands for a space, as in gdb. */
static char *unescape(const char *text) {
  size_t backslashes = 0;
  for (const char *at = text; *at; at++) backslashes = *at == '\\' ? backslashes + 1 : 0;
  g_autofree char *padded = g_strconcat(text, backslashes % 2 ? " " : "", NULL);
  return text_unescape(padded);
}

/* Of the control characters, only newlines and tabs stay what they are. */
static void append_lines(GString *out, const GString *text) {
  for (const char *at = text->str, *end = at + text->len; at < end; at++) {
    size_t length = strcspn(at, "\n\t");
    text_append_escaped(out, at, length, 0);
    at += length;
    if (*at) g_string_append_c(out, *at);
  }
}

static bool take_conversion(const char **at, unsigned word_size, Conversion *conversion) {
  const char *end = *at + 1 + strspn(*at + 1, "-+ #0");
  size_t width = strspn(end, G_CSET_DIGITS);
  end += width;
  size_t precision = *end == '.' ? strspn(++end, G_CSET_DIGITS) : 0;
  end += precision;
  g_autofree char *length = g_strndup(end, strspn(end, "hlLzjt"));
  *conversion = (Conversion){g_strndup(*at, end - *at),
                             !*length                     ? 4
                             : is_any_of(length, "hh h")  ? 3 - strlen(length)
                             : is_any_of(length, "l z t") ? word_size
                                                          : 8,
                             end[strlen(length)]};
  *at = end + strlen(length) + 1;
  return MAX(width, precision) <= WIDEST_FIELD_DIGITS && conversion->letter &&
         strchr("diuxXocpsfFeEgG", conversion->letter);
}

/* The format is put together here, from parts that take_conversion has checked. */
static void append_field(GString *out, const Conversion *conversion, const char *ending, ...) {
  g_autofree char *format = g_strconcat(conversion->layout, ending, NULL);
  va_list value;
  va_start(value, ending);
  g_string_append_vprintf(out, format, value); /* NOLINT(clang-diagnostic-format-nonliteral) */
  va_end(value);
}

static Absence append_integer(Shell *shell, GString *out, const Conversion *conversion,
                              Value value) {
  Inspector *inspector = analysis_inspector(shell->analysis);
  uint64_t number = 0;
  long double real = 0;
  Absence absence = value_integer(inspector, value, &number);
  if (absence == ABSENT_INVALID && !value_real(inspector, value, &real) && real > -0x1p63 &&
      real < 0x1p63) {
    number = (uint64_t)(int64_t)real;
    absence = PRESENT;
  }
  if (absence == ABSENT_INVALID && value.type &&
      (type_kind(value.type) == TYPE_ARRAY || type_kind(value.type) == TYPE_FUNCTION))
    absence = analysis_locate(shell->analysis, value, &number);
  char letter = conversion->letter;
  unsigned unused = 64 - 8 * conversion->size;
  if (letter == 'c') {
    append_field(out, conversion, "c", (int)number);
  } else if (letter == 'p') {
    g_autofree char *pointer = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", number);
    append_field(out, conversion, "s", number ? pointer : "(nil)");
  } else {
    number = strchr("di", letter) ? (uint64_t)((int64_t)(number << unused) >> unused)
                                  : number << unused >> unused;
    append_field(out, conversion, (char[]){'l', 'l', letter, '\0'}, (unsigned long long)number);
  }
  return absence;
}

static Absence append_converted(Shell *shell, GString *out, const Conversion *conversion,
                                Value value) {
  Inspector *inspector = analysis_inspector(shell->analysis);
  value = value_referent(inspector, value);
  if (conversion->letter == 's') {
    g_autoptr(GString) text = g_string_new(NULL);
    Range source;
    /* As in C, the text goes on to its NUL: `char name[1]` may be the start of a longer one. */
    if (value.type && type_kind(value.type) == TYPE_ARRAY && value.form == VALUE_IN_MEMORY &&
        !value.absence && !type_is_built_array(value.type))
      value.type = type_array_of(type_target(value.type), SIZE_UNKNOWN);
    const char *precision = strchr(conversion->layout, '.');
    Absence absence = value_text(
        inspector, value, precision ? g_ascii_strtoull(precision + 1, NULL, 10) : LONGEST_STRING,
        text, &source);
    append_field(out, conversion, "s", text->str);
    return precision && absence == ABSENT_OVER_BUDGET ? PRESENT : absence;
  }
  if (!strchr("fFeEgG", conversion->letter)) return append_integer(shell, out, conversion, value);
  long double number = 0;
  Absence absence = value_real(inspector, value, &number);
  append_field(out, conversion, (char[]){'L', conversion->letter, '\0'}, number);
  return absence;
}

static bool append_operand(Shell *shell, GString *out, const Conversion *conversion,
                           const char *expression, GError **error) {
  g_auto(Answer) answer;
  if (!shell_evaluate(shell, ANSWER_VALUE, expression, &answer)) return false;
  Absence absence = append_converted(shell, out, conversion, answer.value);
  if (absence == ABSENT_INVALID)
    return fail(error, "%%%c cannot show %s", conversion->letter, expression);
  return !absence || fail_for_absence(expression, absence, error);
}

bool run_printf(Shell *shell, const char *argument, GError **error) {
  g_autoptr(GPtrArray) operands = split_operands(argument);
  const char *quoted = operands->len ? operands->pdata[0] : "";
  if (*quoted != '"' || !g_str_has_suffix(quoted + 1, "\""))
    return fail(error, "write printf \"FORMAT\", VALUE...");
  g_autofree char *escaped = g_strndup(quoted + 1, strlen(quoted) - 2);
  g_autofree char *format = unescape(escaped);
  unsigned word_size = inspector_process(analysis_inspector(shell->analysis))->word_size;
  g_autoptr(GString) out = g_string_new(NULL);
  guint next = 1;
  for (const char *at = format; *at;) {
    if (*at != '%' || at[1] == '%') {
      g_string_append_c(out, *at);
      at += 1 + (*at == '%');
      continue;
    }
    g_auto(Conversion) conversion;
    if (!take_conversion(&at, word_size, &conversion))
      return fail(error, "printf takes %%d i u x o c p s f e and g, with widths below 1000");
    if (next == operands->len) return fail(error, "the format needs more values");
    if (!append_operand(shell, out, &conversion, operands->pdata[next++], error)) return false;
  }
  if (next < operands->len) return fail(error, "there are more values than the format takes");
  append_lines(shell->out, out);
  return true;
}

bool run_echo(Shell *shell, const char *argument, GError **error G_GNUC_UNUSED) {
  g_autofree char *text = unescape(argument);
  g_autoptr(GString) out = g_string_new(text);
  append_lines(shell->out, out);
  return true;
}
