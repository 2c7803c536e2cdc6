/* The primitives that a report is laid out with. */
#pragma once

#include "coreinspect/render/render.h"

enum { PAGE_WIDTH = 100 };

typedef enum {
  STYLE_PLAIN,
  STYLE_STRONG,
  STYLE_FAINT,
  STYLE_ALARM,
  STYLE_NAME,
  STYLE_PLACE,
  STYLE_WARNING,
} Style;

typedef struct {
  GString *out;
  const RenderOptions *options;
  const char *source_style;
  size_t column;
} Page;

void page_title(Page *page, const char *text);
void page_heading(Page *page, const char *text);

/* A labelled paragraph of the summary; with an empty label it continues the one before. */
void page_field(Page *page, const char *label, Style style, const char *text);

/* A closing remark. */
void page_note(Page *page, const char *text);

/* Lines in columns, as in a stack. */
void page_write(Page *page, Style style, const char *text);
void page_writef(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_move_to(Page *page, size_t column);
void page_end_line(Page *page);

/* Writes on from the current column, and breaks lines at spaces to go on at `indent`. */
void page_write_wrapped(Page *page, Style style, size_t indent, const char *text);
