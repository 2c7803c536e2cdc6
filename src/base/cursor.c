#include "coreinspect/base/cursor.h"

typedef union {
  float single;
  double twice;
  uint32_t single_bits;
  uint64_t twice_bits;
} Real;

WideWord bytes_wide_number(Bytes bytes) {
  if (bytes.size <= sizeof(uint64_t)) return bytes_number(bytes);
  WideWord number = 0;
  for (size_t i = 0; i < bytes.size; i++)
    number = number << 8 | bytes.data[bytes.platform.is_big_endian ? i : bytes.size - 1 - i];
  return number;
}

Bytes number_store(WideWord number, Platform platform, uint8_t *out, size_t size) {
  for (size_t i = 0; i < size; i++, number >>= 8)
    out[platform.is_big_endian ? size - 1 - i : i] = (uint8_t)number;
  return (Bytes){out, size, platform};
}

double real_from_bits(uint64_t bits, size_t size) {
  return size == sizeof(float) ? (Real){.single_bits = bits}.single
                               : (Real){.twice_bits = bits}.twice;
}

uint64_t real_to_bits(double number, size_t size) {
  return size == sizeof(float) ? (Real){.single = (float)number}.single_bits
                               : (Real){.twice = number}.twice_bits;
}

char *bytes_to_hex(Bytes bytes) {
  GString *hex = g_string_sized_new(2 * bytes.size);
  for (size_t i = 0; i < bytes.size; i++) g_string_append_printf(hex, "%02x", bytes.data[i]);
  return g_string_free(hex, FALSE);
}

const char *cursor_string(Cursor *cursor) {
  size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
  Bytes taken = cursor_take(cursor, length + 1);
  return taken.size ? (const char *)taken.data : "";
}

bool bytes_match(Bytes bytes, const GRegex *pattern) {
  return bytes.size && g_regex_match_full(pattern, (const char *)bytes.data, (gssize)bytes.size, 0,
                                          0, NULL, NULL);
}
