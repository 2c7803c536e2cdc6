/* Types, tuples and strings: the objects that everything else is described with. */
#include "private.h"

enum { LONGEST_TYPE_NAME = 200, DIGIT_BITS = 30, DIGIT_SIZE = 4 };

uint64_t reader_uint(Reader *reader, uint64_t address, size_t size) {
  uint64_t number = 0;
  if (reader->absence) return 0;
  Absence absence = process_read_uint(reader->python->process, address, size, &number);
  /* The interpreter's own structures lead nowhere only if they are damaged. */
  reader->absence = absence == ABSENT_UNMAPPED ? ABSENT_CORRUPT : absence;
  return absence ? 0 : number;
}

static uint64_t flags_of_type(Reader *reader, uint64_t type) {
  return reader_word(reader, type + reader->layout->object.type_flags);
}

uint64_t object_type(Reader *reader, uint64_t object) {
  Offset offset = reader->layout->object.type;
  uint64_t type = reader_word(reader, object + offset);
  uint64_t metatype = reader_word(reader, type + offset);
  return reader_expect(reader, flags_of_type(reader, metatype) & FLAG_TYPE) ? type : 0;
}

uint64_t object_flags(Reader *reader, uint64_t object) {
  return flags_of_type(reader, object_type(reader, object));
}

char *python_type_name(Reader *reader, uint64_t type) {
  GString *name = g_string_new(NULL);
  uint64_t text = reader_word(reader, type + reader->layout->object.type_name);
  if (!reader->absence) {
    Absence absence = process_read_string(reader->python->process, text, LONGEST_TYPE_NAME, name);
    if (absence != ABSENT_OVER_BUDGET) reader->absence = absence;
  }
  return g_string_free(name, FALSE);
}

bool object_is(Reader *reader, uint64_t object, const char *type) {
  g_autofree char *name = python_type_name(reader, object_type(reader, object));
  return strcmp(name, type) == 0 && !(object_flags(reader, object) & FLAG_HEAP_TYPE);
}

uint64_t object_length(Reader *reader, uint64_t object, uint64_t flag) {
  uint64_t length = object_word(reader, object, 0);
  return reader_expect(reader, object_flags(reader, object) & flag && length <= INT64_MAX) ? length
                                                                                           : 0;
}

uint64_t tuple_item(Reader *reader, uint64_t tuple, uint64_t index) {
  return reader_word(reader,
                     tuple + reader->layout->object.tuple_items + reader_words(reader, index));
}

static void append_code_point(GString *out, gunichar code) {
  /* How Python carries the bytes of a file name that are not UTF-8. */
  if (code >= 0xdc80 && code <= 0xdcff)
    g_string_append_c(out, (char)code);
  else
    g_string_append_unichar(out, code);
}

/* Most strings are short names, which one read gives. */
static bool copy_ascii(const Reader *reader, uint64_t text, uint64_t length, GString *out) {
  uint8_t bytes[256];
  if (length > sizeof bytes || process_read(reader->python->process, text, bytes, length))
    return false;
  g_string_append_len(out, (const char *)bytes, (gssize)length);
  return true;
}

uint64_t string_append(Reader *reader, uint64_t string, uint64_t limit, GString *out) {
  enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16, LAST_CODE_POINT = 0x10ffff };
  const PythonLayout *layout = reader->layout;
  uint64_t length = object_length(reader, string, FLAG_STRING);
  uint64_t state = reader_uint(reader, string + layout->string.state, 4) >> layout->string.kind_bit;
  uint64_t width = state & WIDTH;
  uint64_t text = !(state & IS_COMPACT) ? reader_word(reader, string + layout->string.compact_size)
                  : state & IS_ASCII    ? string + layout->string.ascii_size
                                        : string + layout->string.compact_size;
  if (!reader_expect(reader, width == 1 || width == 2 || width == 4)) return 0;
  uint64_t wanted = MIN(length, limit);
  bool is_copied = width == 1 && state & IS_ASCII && copy_ascii(reader, text, wanted, out);
  for (uint64_t i = 0; !is_copied && i < wanted; i++) {
    uint64_t code = reader_uint(reader, text + i * width, width);
    if (!reader_expect(reader, code <= LAST_CODE_POINT)) return 0;
    append_code_point(out, code);
  }
  /* A damaged length must not pass off what follows the string as a part of it. */
  return reader_expect(reader, !reader_uint(reader, text + length * width, width)) ? length : 0;
}

char *string_as_name(Reader *reader, uint64_t string) {
  GString *name = g_string_new(NULL);
  if (string_append(reader, string, PYTHON_LONGEST_NAME, name) > PYTHON_LONGEST_NAME)
    g_string_append(name, "...");
  return g_string_free(name, FALSE);
}

bool string_equals(Reader *reader, uint64_t string, const char *text) {
  uint64_t length = g_utf8_strlen(text, -1);
  if (object_word(reader, string, 0) != length || !(object_flags(reader, string) & FLAG_STRING))
    return false;
  g_autoptr(GString) own = g_string_new(NULL);
  string_append(reader, string, length, own);
  return !reader->absence && own->len == strlen(text) && strcmp(own->str, text) == 0;
}

/* An allocator leaves 0 or a pointer where a freed object had its count. */
static bool has_references(Reader *reader, uint64_t object) {
  enum { OWNERS_COUNT = 12, SHARED_COUNT = 16, SHARED_FLAGS = 3 };
  if (reader->layout->gil.can_be_disabled)
    return reader_int(reader, object + OWNERS_COUNT) ||
           (int64_t)reader_word(reader, object + SHARED_COUNT) > SHARED_FLAGS;
  /* From 3.14 on, the top 16 bits are flags. */
  uint64_t count = reader_uint(reader, object, 6);
  return count && count >> 33 == 0;
}

bool object_is_alive(Reader *reader, uint64_t object) {
  enum { FLAG_READY = 1 << 12, MOST_METACLASSES = 8 };
  if (object % reader_words(reader, 1) || !has_references(reader, object)) return false;
  uint64_t type = object_type(reader, object);
  for (unsigned i = 0; i < MOST_METACLASSES; i++) {
    if (!(flags_of_type(reader, type) & FLAG_READY) || !has_references(reader, type)) return false;
    uint64_t metaclass = object_type(reader, type);
    if (metaclass == type) return object_is(reader, type, "type");
    type = metaclass;
  }
  return false;
}

static uint64_t digit_at(Reader *reader, uint64_t object, uint64_t index) {
  uint64_t digits = object + reader->layout->object.header + reader_words(reader, 1);
  uint64_t digit = reader_uint(reader, digits + index * DIGIT_SIZE, DIGIT_SIZE);
  reader_expect(reader, digit >> DIGIT_BITS == 0);
  return digit;
}

PythonInt int_read(Reader *reader, uint64_t object) {
  enum { TAG_BITS = 3, SIGN_MASK = 3, SIGN_NEGATIVE = 2 };
  uint64_t size = object_word(reader, object, 0);
  bool is_tagged = reader->layout->object.has_tagged_integers;
  PythonInt number = {.is_negative =
                          is_tagged ? (size & SIGN_MASK) == SIGN_NEGATIVE : (int64_t)size < 0};
  uint64_t count = is_tagged ? size >> TAG_BITS : number.is_negative ? -size : size;
  if (!count || !reader_expect(reader, count <= UINT32_MAX)) return number;
  number.bits = (count - 1) * DIGIT_BITS + g_bit_storage(digit_at(reader, object, count - 1));
  while (number.bits <= 64 && count--)
    number.size = number.size << DIGIT_BITS | digit_at(reader, object, count);
  return number;
}
