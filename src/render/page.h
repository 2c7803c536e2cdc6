/* The primitives that a report is laid out with. */
#pragma once

#include "coreinspect/render/render.h"

/* Of all text that goes to no wider terminal. */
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

/* How a part fares in Markdown: shown, collapsed and dropped if there is no room, or collapsed. */
typedef enum { BLOCK_OPEN, BLOCK_COLLAPSED, BLOCK_ESSENTIAL } BlockRank;

/* Where the parts of a frame start. */
typedef struct {
  size_t call, source, module;
} Columns;

typedef struct {
  GString *out;
  const RenderOptions *options;
  const char *source_style;
  bool is_folded; /* what says nothing may be left out */
  size_t column;
  Columns columns; /* of every stack on the page; if unset, each has its own */

  /* While a Markdown block is written to `out`. */
  GString *document;
  char *heading;
  BlockRank rank;
  size_t blocks_left_out, lines_left_out;
} Page;

static inline size_t page_width(const Page *page) {
  return MAX(page->options->terminal_width, PAGE_WIDTH);
}

void page_title(Page *page, const char *text);
void page_heading(Page *page, const char *text, BlockRank rank);
/* Starts lines that have no title or heading. */
void page_begin(Page *page);
void page_finish(Page *page);

/* A labelled paragraph of the summary; with an empty label it continues the one before. */
void page_field(Page *page, const char *label, Style style, const char *text);

/* A closing remark in our own words, never with text from a core. */
void page_note(Page *page, const char *text);

/* Lines in columns, as in a stack. */
void page_write(Page *page, Style style, const char *text);
void page_writef(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void page_move_to(Page *page, size_t column);
void page_end_line(Page *page);
/* These write the rest of a line, and end it. */
void page_line(Page *page, Style style, const char *text);
#define page_linef(page, ...) (page_writef(page, __VA_ARGS__), page_end_line(page))

/* Writes on from the current column, and breaks lines at spaces to go on at `indent`. */
void page_write_wrapped(Page *page, Style style, size_t indent, const char *text);
/* The same from column `start`, unless the line is past it, and then ends the line. */
void page_paragraph(Page *page, Style style, size_t start, size_t indent, const char *text);
