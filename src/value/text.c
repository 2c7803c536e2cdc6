/* Characters in any of their homes, as UTF-8. */
#include "formatter.h"
#include "readers.h"

bool type_is_character(Type *type) {
  /* In C the wide characters are typedefs of integers, and everywhere the bytes are of char. */
  if (type_kind(type) == TYPE_INTEGER)
    return type_is_called(type, "wchar_t") || type_is_called(type, "char16_t") ||
           type_is_called(type, "char32_t");
  return type_kind(type) == TYPE_CHARACTER && !type_is_called(type, "uint8_t") &&
         !type_is_called(type, "int8_t");
}

static void append_units(GString *out, const GString *units, unsigned width, Platform platform) {
  Bytes bytes = {(const uint8_t *)units->str, units->len, platform};
  if (width == 1) g_string_append_len(out, units->str, (gssize)units->len);
  for (size_t at = 0; width > 1 && at < bytes.size; at += width) {
    gunichar c = bytes_uint(bytes, at, width);
    gunichar low = bytes_uint(bytes, at + width, width);
    if (width == 2 && c >> 10 == 0x36 && low >> 10 == 0x37) {
      c = 0x10000 + ((c & 0x3ff) << 10 | (low & 0x3ff));
      at += width;
    }
    g_string_append_unichar(out, g_unichar_validate(c) ? c : 0xfffd);
  }
}

static Absence read_units(Inspector *inspector, Value storage, unsigned width, uint64_t count,
                          GString *units) {
  g_string_set_size(units, count * width);
  Absence absence = value_read(inspector, storage, 0, (uint8_t *)units->str, units->len);
  if (absence) g_string_truncate(units, 0);
  return absence;
}

static Absence read_terminated(Inspector *inspector, Value storage, unsigned width, uint64_t room,
                               size_t limit, GString *units) {
  for (uint64_t i = 0; i < room; i++) {
    uint8_t unit[sizeof(gunichar)];
    Absence absence = value_read(inspector, storage, i * width, unit, width);
    if (absence || bytes_are_zero(bytes_of(unit, width))) return absence;
    if (i == limit) return ABSENT_OVER_BUDGET;
    g_string_append_len(units, (const char *)unit, width);
  }
  return PRESENT;
}

static bool is_zero_from(Inspector *inspector, Value storage, uint64_t offset, uint64_t end) {
  uint8_t bytes[4096];
  for (; offset < end && end <= CONTAINER_MAX_STEPS; offset += sizeof bytes) {
    size_t size = MIN(end - offset, sizeof bytes);
    if (value_read(inspector, storage, offset, bytes, size) ||
        !bytes_are_zero(bytes_of(bytes, size)))
      return false;
  }
  return offset >= end;
}

static bool reads_as_text(const GString *units) {
  bool is_text = units->len && g_utf8_validate(units->str, (gssize)units->len, NULL);
  for (size_t i = 0; is_text && i < units->len; i++)
    is_text = !g_ascii_iscntrl(units->str[i]) || strchr("\t\n\r\033", units->str[i]);
  return is_text;
}

/* An array that does not start with text holds bytes, and the ones after a NUL count too. */
static Absence read_past_terminator(Inspector *inspector, Value storage, uint64_t room,
                                    size_t limit, GString *units) {
  if (reads_as_text(units) || room == SIZE_UNKNOWN) return PRESENT;
  Absence absence = read_units(inspector, storage, 1, MIN(room, limit), units);
  while (units->len && !units->str[units->len - 1]) g_string_truncate(units, units->len - 1);
  return absence || is_zero_from(inspector, storage, limit, room) ? absence : ABSENT_OVER_BUDGET;
}

Absence value_text(Inspector *inspector, Value value, size_t limit, GString *out, Range *source) {
  *source = (Range){0, 0};
  value = value_referent(inspector, value);
  if (value.form == VALUE_TEXT) {
    g_string_append_len(out, value.text, (gssize)value.size);
    return value.gap;
  }
  if (value_is_object(value)) return value.model->text(value, limit, out);
  if (!value.type) return value.absence ? value.absence : ABSENT_INVALID;
  g_auto(Container) container;
  container_open(&container, inspector, value);
  bool is_string = container.kind == CONTAINER_STRING;
  bool is_pointer = type_kind(value.type) == TYPE_POINTER;
  if (!is_string && !((is_pointer || type_kind(value.type) == TYPE_ARRAY) &&
                      type_is_character(type_target(value.type))))
    return ABSENT_INVALID;
  Value storage = is_pointer ? value_pointee(inspector, value, 0) : container.inner;
  if (storage.absence) return storage.absence;
  uint64_t width = type_size(is_pointer ? storage.type : container.element);
  if (width != 1 && width != 2 && width != 4) return ABSENT_UNSUPPORTED;

  g_autoptr(GString) units = g_string_new(NULL);
  Absence absence = is_string
                        ? read_units(inspector, storage, width, MIN(container.count, limit), units)
                        : read_terminated(inspector, storage, width, container.count, limit, units);
  if (!is_string && !is_pointer && !absence && width == 1)
    absence = read_past_terminator(inspector, storage, container.count, limit, units);
  if (is_string && !absence && container.count > limit) absence = ABSENT_OVER_BUDGET;
  append_units(out, units, width, inspector->process->arch->platform);
  if (storage.form == VALUE_IN_MEMORY)
    *source = (Range){storage.address,
                      storage.address + (is_string ? container.count * width : units->len)};
  return absence;
}

bool value_points_to_text(Inspector *inspector, Value pointer) {
  enum { EXAMINED = 256, LONGEST_CHARACTER = 4 };
  g_autoptr(GString) text = g_string_new(NULL);
  Range source;
  const char *end = NULL;
  Absence absence = value_text(inspector, pointer, EXAMINED, text, &source);
  if (absence == ABSENT_OVER_BUDGET && !g_utf8_validate(text->str, (gssize)text->len, &end) &&
      strlen(end) < LONGEST_CHARACTER)
    g_string_truncate(text, end - text->str);
  return (!absence || absence == ABSENT_OVER_BUDGET) && reads_as_text(text);
}

Absence array_text(Inspector *inspector, Value array, size_t limit, GString *out, Range *source) {
  uint64_t width = type_size(type_target(array.type));
  uint64_t count = type_array_length(array.type);
  *source = (Range){0, 0};
  if (width != 1 && width != 2 && width != 4) return ABSENT_UNSUPPORTED;
  g_autoptr(GString) units = g_string_new(NULL);
  Absence absence = PRESENT;
  uint8_t unit[sizeof(gunichar)];
  for (uint64_t i = 0; i < count && !absence; i++) {
    absence =
        i == limit ? ABSENT_OVER_BUDGET : value_read(inspector, array, i * width, unit, width);
    if (!absence && (i + 1 < count || !bytes_are_zero(bytes_of(unit, width))))
      g_string_append_len(units, (const char *)unit, (gssize)width);
  }
  append_units(out, units, width, inspector->process->arch->platform);
  return absence;
}

bool array_has_more_than_text(Inspector *inspector, Value array) {
  if (!array.type || type_kind(array.type) != TYPE_ARRAY || type_is_open_array(array.type))
    return false;
  uint64_t width = type_size(type_target(array.type));
  uint64_t count = MIN(type_array_length(array.type), CONTAINER_MAX_STEPS / width);
  g_autoptr(GString) units = g_string_new(NULL);
  read_terminated(inspector, array, width, count, count, units);
  return (width > 1 || reads_as_text(units)) &&
         !is_zero_from(inspector, array, units->len, count * width);
}
