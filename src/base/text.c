#include "coreinspect/base/text.h"

#include <string.h>

static bool is_visible(gunichar c) {
  if (!g_unichar_validate(c)) return false;
  GUnicodeType type = g_unichar_type(c);
  return g_unichar_isprint(c) && type != G_UNICODE_LINE_SEPARATOR &&
         type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static void append_escape(GString *out, char c) {
  switch (c) {
    case '\n': g_string_append(out, "\\n"); break;
    case '\r': g_string_append(out, "\\r"); break;
    case '\t': g_string_append(out, "\\t"); break;
    default: g_string_append_printf(out, "\\x%02x", (unsigned char)c);
  }
}

void text_append_escaped(GString *out, const char *text, size_t length, char quote) {
  for (const char *end = text + length; text < end;) {
    if (g_ascii_isprint(*text)) {
      if (quote && (*text == quote || *text == '\\')) g_string_append_c(out, '\\');
      g_string_append_c(out, *text++);
    } else if (is_visible(g_utf8_get_char_validated(text, end - text))) {
      const char *next = g_utf8_next_char(text);
      g_string_append_len(out, text, next - text);
      text = next;
    } else {
      append_escape(out, *text++);
    }
  }
}

char *text_escape(const char *text) {
  size_t length = strlen(text);
  GString *out = g_string_sized_new(length);
  text_append_escaped(out, text, length, 0);
  return g_string_free(out, FALSE);
}

/* `*at` is just after the backslash, and is moved past the escape. */
static char read_escape(const char **at) {
  static const char letters[] = "abefnrtv";
  bool is_hex = **at == 'x';
  unsigned base = is_hex ? 16 : 8;
  unsigned code = 0;
  const char *end = *at + is_hex;
  while (end < *at + 3 && (unsigned)g_ascii_xdigit_value(*end) < base)
    code = code * base + g_ascii_xdigit_value(*end++);
  if (end > *at + is_hex) {
    *at = end;
    return (char)code;
  }
  char next = *(*at)++;
  const char *letter = strchr(letters, next);
  return letter ? "\a\b\033\f\n\r\t\v"[letter - letters] : next;
}

char *text_unescape(const char *text) {
  GString *out = g_string_new(NULL);
  while (*text) {
    char next = *text++;
    g_string_append_c(out, next == '\\' && *text ? read_escape(&text) : next);
  }
  return g_string_free(out, FALSE);
}

size_t text_width(const char *text) {
  size_t width = 0;
  for (;; text = g_utf8_next_char(text)) {
    for (; *text && (unsigned char)*text < 0x80; text++) width++;
    if (!*text) return width;
    gunichar c = g_utf8_get_char(text);
    if (!g_unichar_iszerowidth(c)) width += g_unichar_iswide(c) ? 2 : 1;
  }
}

const char *path_basename(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

size_t module_stem_length(const char *name) {
  enum { HASH_DIGITS = 16 };
  size_t length = strstr(name, ".so") ? 0 : strlen(name);
  while (name[length] && !(name[length] == '.' && g_ascii_isalpha(name[length + 1]))) length++;
  const char *dash = g_strrstr_len(name, (gssize)length, "-");
  return dash && strspn(dash + 1, G_CSET_DIGITS "abcdef") == HASH_DIGITS ? (size_t)(dash - name)
                                                                         : length;
}

bool text_starts_with_any(const char *text, const char *const *words) {
  for (; text && *words; words++)
    if (g_str_has_prefix(text, *words)) return true;
  return false;
}

bool text_contains_any(const char *text, const char *const *words) {
  for (; text && *words; words++)
    if (strstr(text, *words)) return true;
  return false;
}

static bool is_text_character(gunichar c) {
  return c == '\t' || c == '\n' || c == '\r' || is_visible(c);
}

bool bytes_read_as_text(const void *bytes, size_t size) {
  enum { SHORTEST_STRING = 4, SHORTEST_RUN = 6 };
  const char *end = (const char *)bytes + size;
  for (const char *start = bytes; end - start >= SHORTEST_STRING; start++) {
    const char *at = start;
    while (at < end && is_text_character(g_utf8_get_char_validated(at, end - at)))
      at = g_utf8_next_char(at);
    bool is_delimited = (start == bytes || !start[-1]) && (at == end || !*at);
    if (at - start >= (is_delimited ? SHORTEST_STRING : SHORTEST_RUN)) return true;
  }
  bool is_utf16 = size == 2 * SHORTEST_STRING;
  for (const char *at = bytes; is_utf16 && at < end; at += 2)
    is_utf16 = g_ascii_isprint(at[0]) && !at[1];
  return is_utf16;
}

bool codes_read_as_text(CodeRun *run, uint64_t code) {
  enum { SHORTEST_TEXT = 6 };
  bool is_printable = code < 0x7f && g_ascii_isprint(code);
  *run = is_printable ? (CodeRun){run->length + 1, run->letters + g_ascii_isalpha(code)}
                      : (CodeRun){0};
  return run->length >= SHORTEST_TEXT && 2 * run->letters >= run->length;
}

char *text_count(uint64_t count) {
  GString *digits = g_string_new(NULL);
  g_string_printf(digits, "%" G_GUINT64_FORMAT, count);
  for (gssize at = (gssize)digits->len - 3; at > 0; at -= 3) g_string_insert_c(digits, at, ',');
  return g_string_free(digits, FALSE);
}

size_t text_edit_distance(const char *a, const char *b) {
  enum { LONGEST = 64, FAR = 4 };
  size_t rows = strlen(a);
  size_t columns = strlen(b);
  if (rows >= LONGEST || columns >= LONGEST || rows > columns + FAR || columns > rows + FAR)
    return SIZE_MAX;
  uint8_t cost[LONGEST][LONGEST];
  for (size_t i = 0; i <= rows; i++) {
    for (size_t j = 0; j <= columns; j++) {
      cost[i][j] = i + j;
      if (!i || !j) continue;
      bool differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
      cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[rows][columns];
}

char *text_size(uint64_t bytes) {
  g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
  GString *text = g_string_new(size);
  g_string_replace(text, "\u00a0", " ", 0);
  return g_string_free(text, FALSE);
}

int text_compare_elements(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

size_t text_mark_length(const void *text, size_t size) {
  static const char mark[] = "\xef\xbb\xbf";
  return size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}
