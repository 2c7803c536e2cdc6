/* Source lines with a span marked, in four styles. */
#include "coreinspect/base/text.h"
#include "layout.h"

static char *characters_of(const char *text, long long start, long long end) {
  glong length = g_utf8_strlen(text, -1);
  start = CLAMP(start, 0, length);
  return g_utf8_substring(text, start, CLAMP(end, start, length));
}

static void render_line(Page *page, size_t indent, int digits, const json_t *line,
                        const char *style) {
  const char *text = get_string_or(line, "text", "");
  bool is_marked = json_object_get(line, "mark_start") && strcmp(style, "plain") != 0;
  bool has_end = json_object_get(line, "mark_end");
  long long start = is_marked ? get_integer(line, "mark_start") : LLONG_MAX;
  long long end = is_marked && has_end ? get_integer(line, "mark_end") : start;
  g_autofree char *before = characters_of(text, 0, start);
  g_autofree char *marked = characters_of(text, start, end);
  g_autofree char *after = characters_of(text, end, LLONG_MAX);
  bool has_brackets = strcmp(style, "brackets") == 0;

  page_move_to(page, indent);
  page_writef(page, STYLE_FAINT, "%*lld |%s", digits, get_integer(line, "number"),
              *text ? " " : "");
  page_write(page, STYLE_PLAIN, before);
  size_t column = page->column;
  page_writef(page, STYLE_ALARM, has_brackets && *marked ? "<%s>" : "%s", marked);
  page_line(page, STYLE_PLAIN, after);
  if (!is_marked || has_brackets) return;
  page_move_to(page, indent);
  page_writef(page, STYLE_FAINT, "%*s |", digits, "");
  page_move_to(page, column);
  g_autofree char *tildes = g_strnfill(MAX(text_width(marked), 1) - 1, '~');
  if (strcmp(style, "section") == 0)
    page_write(page, STYLE_ALARM, "~<-------------HERE");
  else
    page_writef(page, STYLE_ALARM, "^%s", tildes);
  page_end_line(page);
}

void render_source(Page *page, size_t indent, const json_t *source) {
  int digits = 0;
  FOR_EACH_ITEM (line, source, "lines")
    digits = MAX(digits, snprintf(NULL, 0, "%lld", get_integer(line, "number")));
  FOR_EACH_ITEM (line, source, "lines")
    render_line(page, indent, digits, line, page->source_style ? page->source_style : "carets");
}
