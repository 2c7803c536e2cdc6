#include "page.h"

#include <string.h>

#include "coreinspect/base/text.h"
#include "markdown.h"

enum { LABEL_WIDTH = 11 };

void page_write(Page *page, Style style, const char *text) {
  static const char *const colors[] = {
      [STYLE_STRONG] = "1", [STYLE_FAINT] = "2",  [STYLE_ALARM] = "1;31",
      [STYLE_NAME] = "33",  [STYLE_PLACE] = "32", [STYLE_WARNING] = "35",
  };
  bool is_colored = page->options->color && style != STYLE_PLAIN && *text;
  if (is_colored) g_string_append_printf(page->out, "\033[%sm", colors[style]);
  size_t start = page->out->len;
  /* A stored report may have been edited since it was built. */
  text_append_escaped(page->out, text, strlen(text), 0);
  page->column += text_width(page->out->str + start);
  if (is_colored) g_string_append(page->out, "\033[0m");
}

void page_writef(Page *page, Style style, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  page_write(page, style, text);
}

void page_move_to(Page *page, size_t column) {
  size_t count = column - MIN(page->column, column);
  GString *out = g_string_set_size(page->out, page->out->len + count);
  memset(out->str + out->len - count, ' ', count);
  page->column += count;
}

void page_end_line(Page *page) {
  g_string_append_c(page->out, '\n');
  page->column = 0;
}

void page_line(Page *page, Style style, const char *text) {
  page_write(page, style, text);
  page_end_line(page);
}

/* How many bytes of `text` fit in `room` columns: up to a space, if there is one. */
static size_t fitting_length(const char *text, size_t room) {
  /* No character is wider than it is long. */
  size_t length = strnlen(text, room + 1);
  if (length <= room) return length;
  const char *last_space = NULL;
  size_t width = 0;
  for (const char *at = text; *at; at = g_utf8_next_char(at)) {
    if (*at == ' ' && at > text) last_space = at;
    width += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
    if (width > room && last_space) return last_space - text;
  }
  return strlen(text);
}

void page_write_wrapped(Page *page, Style style, size_t indent, const char *text) {
  for (;;) {
    size_t length = fitting_length(text, page_width(page) - MIN(page->column, page_width(page)));
    g_autofree char *line = g_strndup(text, length);
    page_write(page, style, line);
    if (!text[length]) return;
    text += length + 1;
    page_end_line(page);
    page_move_to(page, indent);
  }
}

void page_paragraph(Page *page, Style style, size_t start, size_t indent, const char *text) {
  page_move_to(page, start);
  page_write_wrapped(page, style, indent, text);
  page_end_line(page);
}

static bool is_markdown(const Page *page) { return page->options->format == FORMAT_MARKDOWN; }

void page_begin(Page *page) {
  if (is_markdown(page)) markdown_begin_block(page, NULL, BLOCK_OPEN);
}

void page_finish(Page *page) {
  if (is_markdown(page)) markdown_end_block(page);
  if (!page->blocks_left_out && !page->lines_left_out) return;
  g_autofree char *limit = text_count(page->options->max_characters);
  g_autofree char *note = g_strdup_printf(
      "Left out to stay under %s characters: %zu threads or sections, and %zu more lines. Use "
      "`--max-chars 0` for all.",
      limit, page->blocks_left_out, page->lines_left_out);
  markdown_note(page, note);
}

void page_title(Page *page, const char *text) {
  if (is_markdown(page)) {
    markdown_title(page, text);
    return;
  }
  page_line(page, STYLE_ALARM, text);
  page_end_line(page);
}

void page_heading(Page *page, const char *text, BlockRank rank) {
  if (is_markdown(page)) {
    markdown_begin_block(page, text, rank);
    return;
  }
  page_end_line(page);
  page_paragraph(page, STYLE_STRONG, 0, 4, text);
}

void page_field(Page *page, const char *label, Style style, const char *text) {
  page_write(page, STYLE_STRONG, label);
  page_paragraph(page, style, MAX(LABEL_WIDTH, page->column + 1), LABEL_WIDTH, text);
}

void page_note(Page *page, const char *text) {
  if (is_markdown(page)) {
    markdown_note(page, text);
    return;
  }
  page_end_line(page);
  page_paragraph(page, STYLE_FAINT, 0, 0, text);
}
