/* Numbers, enums, pointers and strings. */
#include <math.h>
#include <stdio.h>

#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/naming.h"
#include "formatter.h"

#define HIDDEN_NUMBER "<hidden>"

bool number_is_address(const Process *process, uint64_t number) {
  enum { UNDER_TAG = 56, TOP_BYTE = 40 };
  if (process) return process_is_mapped(process, number & (((uint64_t)1 << UNDER_TAG) - 1));
  uint64_t top = number >> TOP_BYTE;
  return top == 0x55 || top == 0x56 || top == 0x7f || top == 0xaa || top == 0xff;
}

bool number_reads_as_text(const Process *process, const void *bytes, size_t size) {
  Bytes word = {bytes, size,
                process ? process->arch->platform : (Platform){.word_size = sizeof(uint64_t)}};
  return bytes_read_as_text(bytes, size) &&
         !(size == word.platform.word_size && number_is_address(process, bytes_number(word)));
}

/* One or two characters prove nothing by themselves, but do as part of a longer run. */
static bool lies_in_text(Inspector *inspector, Value value, uint64_t size) {
  enum { RUN = 8 };
  if (value.form != VALUE_IN_MEMORY)
    return size < 4 && value.form == VALUE_IMMEDIATE && value.size > size &&
           bytes_read_as_text(value.bytes, MIN(value.size, RUN));
  const Segment *segment = core_segment_at(inspector->process->core, value.address);
  if (!segment) return false;
  uint64_t offset = value.address - segment->range.start;
  uint64_t before = MIN(offset, RUN - 1);
  Bytes around =
      core_view(inspector->process->core, value.address - before, before + size + RUN - 1);
  for (size_t i = 0, run = 0; i < around.size; i++) {
    run = g_ascii_isprint(around.data[i]) ? run + 1 : 0;
    if (run == RUN) return true;
  }
  return false;
}

static bool must_hide(Formatter *formatter, Value value, WideWord bits) {
  if (!formatter->options->hides_text) return false;
  uint64_t size = MIN(type_size(value.type), sizeof bits);
  const Process *process = formatter->inspector->process;
  uint8_t bytes[sizeof bits];
  Bytes stored = number_store(bits, process->arch->platform, bytes, size);
  bool has_character = false;
  for (uint64_t i = 0; i < size; i++) has_character |= bytes[i] >= ' ';
  bool is_text = has_character &&
                 (number_reads_as_text(process, stored.data, size) ||
                  (lies_in_text(formatter->inspector, value, size) &&
                   !(size == process->word_size && number_is_address(process, (uint64_t)bits))));
  /* Characters in an aggregate may spell a string, however far apart they lie. */
  is_text |= type_is_character(value.type) && bits >= ' ' && bits < 0x7f &&
             formatter->nesting > 1 &&
             !(value.form == VALUE_IN_MEMORY && process_is_constant(process, value.address));
  if (!is_text) return false;
  g_string_append(formatter->out, HIDDEN_NUMBER);
  return true;
}

static void append_character(GString *out, uint32_t code, uint64_t size) {
  char text[8] = {(char)code};
  if (code == 0 || (size == 1 ? code >= 0x7f : !g_unichar_validate(code))) return;
  g_string_append(out, " '");
  text_append_escaped(out, text, size == 1 ? 1 : g_unichar_to_utf8(code, text), '\'');
  g_string_append_c(out, '\'');
}

static bool append_enumerators(GString *out, Type *type, uint64_t number) {
  size_t count = 0;
  const Enumerator *enumerators = type_enumerators(type, &count);
  uint64_t mask = UINT64_MAX >> (64 - 8 * CLAMP(type_size(type), 1, sizeof number));
  uint64_t flags = 0;
  bool are_flags = true;
  for (size_t i = 0; i < count; i++) {
    uint64_t own = enumerators[i].value & mask;
    if (own == (number & mask)) return g_string_append(out, enumerators[i].name);
    are_flags &= !(own & (own - 1));
    flags |= own;
  }
  /* 0, 1, 2 is more often a count than two flags. */
  if (!are_flags || flags < 4 || !number || number & mask & ~flags) return false;
  for (size_t i = 0, start = out->len; i < count; i++) {
    if (!(number & enumerators[i].value & mask)) continue;
    g_string_append_printf(out, "%s%s", out->len > start ? " | " : "", enumerators[i].name);
    number &= ~enumerators[i].value;
  }
  return true;
}

static void append_flags(GString *out, Type *type, uint64_t number) {
  size_t count = 0;
  const Enumerator *flags = type_enumerators(type, &count);
  g_string_append(out, "[ ");
  for (size_t i = 0; i < count; i++)
    if (number & flags[i].value) g_string_append_printf(out, "%s ", flags[i].name);
  g_string_append_c(out, ']');
}

static void append_function_name(Formatter *formatter, uint64_t address) {
  address = arch_instruction_address(formatter->inspector->process->arch, address);
  Module *module = process_module_at(formatter->inspector->process, address);
  Symbol symbol;
  if (!module || !module_symbol_at(module, address, SYMBOL_CODE, &symbol) ||
      symbol.address != address)
    return;
  g_autofree char *name = demangle_symbol(symbol.name);
  g_string_append_printf(formatter->out, " <%s>", name);
}

static void append_address(Formatter *formatter, Type *target, uint64_t address) {
  g_string_append_printf(formatter->out, "0x%" G_GINT64_MODIFIER "x", address);
  if (formatter->options->names_addresses)
    address_append_symbol(formatter->inspector, address, formatter->out);
  else if (type_kind(target) == TYPE_FUNCTION)
    append_function_name(formatter, address);
}

static Absence format_real(Formatter *formatter, Value value) {
  long double number = 0;
  WideWord bits = 0;
  uint64_t size = type_size(value.type);
  Absence absence = value_real(formatter->inspector, value, &number);
  if (!absence) absence = value_read_uint(formatter->inspector, value, 0, MIN(size, 10), &bits);
  if (absence) return absence;
  char text[64];
  int digits = 0;
  /* The fewest digits that read back as the same number. */
  for (bool is_exact = false; !is_exact && digits < LDBL_DECIMAL_DIG;) {
    snprintf(text, sizeof text, "%.*Lg", ++digits, number);
    is_exact = size == sizeof(float)    ? strtof(text, NULL) == (float)number
               : size == sizeof(double) ? strtod(text, NULL) == (double)number
                                        : strtold(text, NULL) == number;
  }
  if (strchr(text, 'e') && fabsl(number) >= 1 &&
      fabsl(number) < (size == sizeof(float) ? 1e7 : 1e15))
    snprintf(text, sizeof text, "%.0Lf", number);
  if (real_is_round(number, digits, size) || !must_hide(formatter, value, bits))
    g_string_append(formatter->out, text);
  return PRESENT;
}

static Absence format_complex(Formatter *formatter, Value value) {
  uint64_t half = type_size(value.type) / 2;
  Type *part = type_real(formatter->inspector->info, half);
  if (type_size(part) != half) return ABSENT_UNSUPPORTED;
  Absence absence = format_real(formatter, value_part(value, 0, part));
  if (absence) return absence;
  g_string_append(formatter->out, " + ");
  absence = format_real(formatter, value_part(value, half, part));
  g_string_append_c(formatter->out, 'i');
  return absence;
}

/* Two words: the code, and what to add to `this`. For a virtual method the first is an offset in
 * the vtable, which the lowest bit of one word marks: of the second on Arm, else of the first. */
static void append_method_pointer(Formatter *formatter, Value value) {
  enum { LARGEST_VTABLE = 1 << 15 };
  unsigned size = formatter->inspector->process->word_size;
  WideWord code = 0;
  WideWord adjustment = 0;
  value_read_uint(formatter->inspector, value, 0, size, &code);
  value_read_uint(formatter->inspector, value, size, size, &adjustment);
  if (code < LARGEST_VTABLE && (code | adjustment) & 1)
    g_string_append_printf(formatter->out, "virtual method in slot %u", (unsigned)code / size);
  else
    append_address(formatter, type_target(value.type), (uint64_t)code);
}

Absence format_scalar(Formatter *formatter, Value value) {
  GString *out = formatter->out;
  TypeKind kind = type_kind(value.type);
  if (kind == TYPE_FLOAT) return format_real(formatter, value);
  if (kind == TYPE_COMPLEX) return format_complex(formatter, value);
  if (kind == TYPE_FUNCTION) {
    append_address(formatter, value.type, value.address);
    return PRESENT;
  }
  if (kind == TYPE_INTEGER && type_size(value.type) == 0) {
    g_string_append(out, "()");
    return PRESENT;
  }
  WideWord number = 0;
  Absence absence = value_wide_integer(formatter->inspector, value, &number);
  if (absence) return absence == ABSENT_INVALID ? ABSENT_UNSUPPORTED : absence;
  if (type_is_flags(value.type)) {
    append_flags(out, value.type, (uint64_t)number);
    return PRESENT;
  }
  if (kind == TYPE_ENUM && append_enumerators(out, value.type, (uint64_t)number)) return PRESENT;
  if (must_hide(formatter, value, number)) return PRESENT;
  if (kind == TYPE_MEMBER_POINTER &&
      type_size(value.type) == formatter->inspector->process->word_size) {
    g_string_append_printf(out,
                           process_signed_word(formatter->inspector->process, number) == -1
                               ? "nullptr"
                               : "member at offset %" G_GUINT64_FORMAT,
                           (uint64_t)number);
  } else if (kind == TYPE_POINTER && type_go_kind(value.type) == GO_FUNCTION) {
    /* It points to a closure, which starts with the address of its code. */
    g_string_append_printf(out, "0x%" G_GINT64_MODIFIER "x", (uint64_t)number);
    append_function_name(formatter, process_word_or_zero(formatter->inspector->process, number));
  } else if (kind == TYPE_MEMBER_POINTER) {
    append_method_pointer(formatter, value);
  } else if (kind == TYPE_POINTER) {
    append_address(formatter, type_target(value.type), (uint64_t)number);
  } else if (kind == TYPE_BOOL && number <= 1) {
    g_string_append(out, number ? "true" : "false");
  } else if (kind == TYPE_INTEGER && formatter->options->is_hexadecimal) {
    unsigned spare = 8 * (sizeof number - type_size(value.type));
    append_digits(g_string_append(out, "0x"), number << spare >> spare, 16, 1);
  } else {
    append_integer(out, number, type_is_signed(value.type));
    if (type_is_character(value.type)) append_character(out, number, type_size(value.type));
  }
  return PRESENT;
}

Absence format_text(Formatter *formatter, Value value) {
  enum { LONGEST_MEASURED = 1 << 16, LONGEST_CHARACTER = 4 };
  Inspector *inspector = formatter->inspector;
  g_autoptr(GString) text = g_string_new(NULL);
  Range source;
  const FormatOptions *options = formatter->options;
  bool is_asked_for = !options->is_for_report && !options->hides_text;
  bool is_counted = is_asked_for && value.type && type_is_built_array(value.type) &&
                    !type_is_open_array(value.type);
  Absence end = (is_counted ? array_text : value_text)(inspector, value, options->limits.characters,
                                                       text, &source);
  if (end && !text->len) return end;
  bool is_constant = process_is_constant(inspector->process, source.start) &&
                     process_is_constant(inspector->process, source.end - 1);
  /* A constant that is not text may be a key. */
  const char *invalid = NULL;
  is_constant &= g_utf8_validate_len(text->str, text->len, &invalid) || !*invalid ||
                 (end && strlen(invalid) < LONGEST_CHARACTER);
  if (text->len && !is_constant && formatter->options->hides_text) {
    if (end)
      end = value_text(inspector, value, LONGEST_MEASURED, g_string_truncate(text, 0), &source);
    uint64_t size = source.start ? source.end - source.start : text->len;
    g_string_append_printf(formatter->out, "<%s%" G_GUINT64_FORMAT " byte%s hidden>",
                           end && size <= LONGEST_MEASURED ? "over " : "", size,
                           size == 1 ? "" : "s");
    return PRESENT;
  }
  g_string_append_c(formatter->out, '"');
  text_append_escaped(formatter->out, text->str, text->len, '"');
  g_string_append(formatter->out, end ? "\"..." : "\"");
  if (is_asked_for && !is_counted && !end && array_has_more_than_text(inspector, value))
    g_string_append(formatter->out, " <more after NUL>");
  formatter->is_incomplete |= end;
  return PRESENT;
}
