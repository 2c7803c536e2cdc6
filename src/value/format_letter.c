/* Scalars in the formats that gdb has letters for. */
#include "coreinspect/value/naming.h"
#include "formatter.h"

void append_digits(GString *out, WideWord number, unsigned base, unsigned fewest) {
  char digits[8 * sizeof number];
  char *end = digits + sizeof digits;
  char *first = end;
  for (; number || end - first < fewest; number /= base)
    *--first = "0123456789abcdef"[number % base];
  g_string_append_len(out, first, end - first);
}

void append_integer(GString *out, WideWord number, bool is_signed) {
  bool is_negative = is_signed && (__int128)number < 0;
  if (is_negative) g_string_append_c(out, '-');
  append_digits(out, is_negative ? -number : number, 10, 1);
}

static void append_byte(GString *out, uint8_t byte, bool is_signed) {
  static const char specials[] = "\a\b\f\n\r\t\v\\'";
  const char *special = byte ? strchr(specials, byte) : NULL;
  g_string_append_printf(out, "%d '", is_signed ? (int8_t)byte : byte);
  if (special)
    g_string_append_printf(out, "\\%c'", "abfnrtv\\'"[special - specials]);
  else
    g_string_append_printf(out, g_ascii_isprint(byte) ? "%c'" : "\\%03o'", byte);
}

/* A real number gives its bits to the formats that show bits, and its whole part to the others. */
static Absence read_bits(Formatter *formatter, Value value, uint64_t *size, WideWord *bits) {
  enum { X87_SIZE = 10 };
  Inspector *inspector = formatter->inspector;
  TypeKind kind = type_kind(value.type);
  *size = kind == TYPE_FUNCTION ? inspector->process->word_size : type_size(value.type);
  *bits = value.address;
  if (kind == TYPE_FUNCTION) return PRESENT;
  if (*size == 0 || *size > sizeof *bits) return ABSENT_UNSUPPORTED;
  if (kind == TYPE_FLOAT && strchr("ca", formatter->options->letter)) {
    long double real = 0;
    Absence absence = value_real(inspector, value, &real);
    if (!absence && !(real > -0x1p63 && real < 0x1p63)) return ABSENT_UNSUPPORTED;
    *bits = absence ? 0 : (uint64_t)(int64_t)real;
    return absence;
  }
  if (type_is_called(value.type, "long double") && inspector->process->arch->long_double_is_x87)
    *size = MIN(*size, X87_SIZE);
  return value_read_uint(inspector, value, 0, *size, bits);
}

Absence format_by_letter(Formatter *formatter, Value value) {
  GString *out = formatter->out;
  char letter = formatter->options->letter;
  TypeKind kind = type_kind(value.type);
  if (kind == TYPE_COMPLEX || (letter == 'f' && kind == TYPE_FLOAT))
    return format_scalar(formatter, value);
  Type *real = type_real(formatter->inspector->info, type_size(value.type));
  if (letter == 'f' && type_size(value.type) == type_size(real) &&
      type_size(real) <= sizeof(double))
    return format_scalar(formatter, value_part(value, 0, real));
  uint64_t size = 0;
  WideWord bits = 0;
  Absence absence = read_bits(formatter, value, &size, &bits);
  if (absence) return absence;
  unsigned spare = 8 * (sizeof bits - size);
  bool is_signed = letter == 'd' || (letter != 'u' && type_is_signed(value.type));
  switch (letter) {
    case 'x':
    case 'a':
    case 'z':
      append_digits(g_string_append(out, "0x"), bits, 16, letter == 'z' ? 2 * size : 1);
      break;
    case 'o': append_digits(g_string_append_c(out, '0'), bits, 8, 0); break;
    case 't': append_digits(out, bits, 2, formatter->options->pads_bits ? 8 * size : 1); break;
    case 'c': append_byte(out, (uint8_t)bits, is_signed); break;
    default:
      append_integer(out, is_signed ? (__int128)(bits << spare) >> spare : (__int128)bits,
                     is_signed);
  }
  if (letter == 'a') address_append_symbol(formatter->inspector, (uint64_t)bits, out);
  return PRESENT;
}
