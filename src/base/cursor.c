#include "coreinspect/base/cursor.h"

#include <glib.h>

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
