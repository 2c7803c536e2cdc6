/* Source lines as they are displayed. */
#include "coreinspect/base/text.h"
#include "reporter.h"

enum { TAB_WIDTH = 8, LONGEST_LINE = 400, MOST_LINES = 40 };

static char *line_of(const SourceText *text, int64_t number) {
  Bytes line = source_text_line(text, number);
  return line.data ? g_strndup((const char *)line.data, MIN(line.size, LONGEST_LINE)) : NULL;
}

/* The first `length` bytes as they will be displayed, so that a mark can be placed by width. */
static char *displayed(const char *line, size_t length) {
  GString *out = g_string_new(NULL);
  for (const char *end = line + length; line < end; line++) {
    size_t run = MIN(strcspn(line, "\t"), (size_t)(end - line));
    text_append_escaped(out, line, run, 0);
    line += run;
    if (line < end)
      g_string_append_printf(out, "%*s", (int)(TAB_WIDTH - text_width(out->str) % TAB_WIDTH), "");
  }
  return g_string_free(out, FALSE);
}

static json_t *character_offset(const char *line, int64_t column) {
  while (column > 0 && (line[column] & 0xc0) == 0x80) column--;
  g_autofree char *before = displayed(line, column);
  return json_integer(g_utf8_strlen(before, -1));
}

static json_t *build_line(const SourceSpan *span, int64_t number, char *line) {
  line[strcspn(line, "\r\n")] = '\0';
  int64_t length = (int64_t)strlen(line);
  g_autofree char *text = displayed(line, length);
  json_t *entry = json_pack("{sI ss}", "number", (json_int_t)number, "text", text);
  bool is_one_line = span->end_line <= span->line;
  if (number != span->line || span->column < 0 || span->column >= length ||
      (is_one_line && (span->end_column <= span->column || span->end_column > length)))
    return entry;
  put(entry, "mark_start", character_offset(line, span->column));
  if (is_one_line) put(entry, "mark_end", character_offset(line, span->end_column));
  return entry;
}

json_t *build_source(Reporter *reporter, const SourceSpan *span, int64_t before, int64_t after) {
  json_t *lines = json_array();
  const SourceText *file = source_tree_text(analysis_sources(reporter->analysis), span->file);
  /* If the file has changed since, the line that the program saw is the true one. */
  g_autofree char *on_disk = file && span->cached_line ? line_of(file, span->line) : NULL;
  g_autofree char *cached = g_strdup(span->cached_line);
  if (cached && (!on_disk || strcmp(g_strchomp(on_disk), g_strchomp(cached)) != 0)) file = NULL;
  if (file && !cached && !span->is_checked && !source_text_has_span(file, span)) file = NULL;
  for (int64_t offset = -CLAMP(before, 0, MOST_LINES);
       offset <= after && span->line > 0 && span->line <= INT32_MAX; offset++) {
    int64_t number = span->line + offset;
    g_autofree char *line = file && number > 0 ? line_of(file, number)
                            : offset == 0      ? g_strdup(span->cached_line)
                                               : NULL;
    if (line) json_array_append_new(lines, build_line(span, number, line));
  }
  json_t *source = json_pack("{so sI}", "file", reporter_text(reporter, span->file), "line",
                             (json_int_t)span->line);
  if (span->column >= 0) {
    put(source, "column", json_integer(span->column));
    put(source, "end_line", json_integer(span->end_line));
    put(source, "end_column", json_integer(span->end_column));
  }
  put(source, "lines", lines);
  return source;
}
