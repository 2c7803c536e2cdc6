#include "coreinspect/source/text.h"

#include "coreinspect/base/text.h"

size_t word_length(const char *text) {
  size_t length = 0;
  while (g_ascii_isalnum(text[length]) || text[length] == '_' || text[length] & 0x80) length++;
  return length;
}

static const char *past(const char *at, const char *ending) {
  const char *found = strstr(at, ending);
  return found ? found + strlen(ending) : at + strlen(at);
}

/* A quote that its line does not close, as in the prose under an #if 0, stands alone. */
static const char *past_quoted(const char *start) {
  const char *at = start + 1;
  while (*at && *at != *start && *at != '\n') at += 1 + (*at == '\\' && at[1]);
  return (*at == *start ? at : start) + 1;
}

static const char *past_token(const char *at) {
  static const char pairs[] = "-> ++ -- << <= >= == != && || += -= *= /= |= &= ^= ::";
  if (*at == '"' || *at == '\'') return past_quoted(at);
  const char *end = at + word_length(at);
  if (end == at) return at + 1 + (g_ascii_ispunct(at[1]) && memmem(pairs, sizeof pairs, at, 2));
  while (g_ascii_isdigit(*at) && *end == '\'') end += 1 + word_length(end + 1);
  if (end[-1] != 'R' || *end != '"') return end;
  g_autofree char *ending = g_strdup_printf(")%.*s\"", (int)strcspn(end + 1, "(\n"), end + 1);
  return past(end, ending);
}

static bool *find_tokens(const GString *text) {
  bool *starts = g_new0(bool, text->len + 1);
  for (const char *at = text->str; *at;) {
    if (g_ascii_isspace(*at)) {
      at++;
    } else if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
      at = past(at + 2, at[1] == '/' ? "\n" : "*/");
    } else {
      starts[at - text->str] = true;
      at = past_token(at);
    }
  }
  return starts;
}

SourceText source_text_read(Bytes file, bool is_c_family) {
  GString *text = g_string_sized_new(file.size);
  GArray *line_starts = g_array_new(FALSE, FALSE, sizeof(size_t));
  for (size_t at = text_mark_length((const char *)file.data, file.size); at < file.size; at++) {
    if (!text->len || text->str[text->len - 1] == '\n') g_array_append_val(line_starts, text->len);
    if (bytes_uint(file, at, 2) != ('\r' | '\n' << 8))
      g_string_append_c(text, file.data[at]);
    else
      g_string_append_c(text, file.data[++at]);
  }
  return (SourceText){text, line_starts, is_c_family ? find_tokens(text) : NULL};
}

void source_text_clear(SourceText *source) {
  g_string_free(source->text, TRUE);
  g_array_unref(source->line_starts);
  g_free(source->starts_token);
}

Bytes source_text_line(const SourceText *source, int64_t number) {
  if (number < 1 || number > source->line_starts->len) return (Bytes){0};
  const char *line = source->text->str + g_array_index(source->line_starts, size_t, number - 1);
  return bytes_of(line, strcspn(line, "\n"));
}

static bool is_token_edge(Bytes line, int64_t column) {
  const char *at = (const char *)line.data + column;
  return column == 0 || !word_length(at - 1) || !word_length(at);
}

bool source_text_has_span(const SourceText *source, const SourceSpan *span) {
  Bytes first = source_text_line(source, span->line);
  size_t indent = first.size ? strspn((const char *)first.data, " \t") : 0;
  if (indent >= first.size || first.data[indent] == '#') return false;
  if (span->column < 0 || (span->end_line <= span->line && span->end_column <= span->column))
    return true;
  Bytes last = source_text_line(source, MAX(span->end_line, span->line));
  return (size_t)span->column < first.size && !g_ascii_isspace(first.data[span->column]) &&
         is_token_edge(first, span->column) && (size_t)span->end_column - 1 < last.size &&
         !g_ascii_isspace(last.data[span->end_column - 1]) && is_token_edge(last, span->end_column);
}
