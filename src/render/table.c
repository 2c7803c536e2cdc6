/* The shell's tables. */
#include "coreinspect/base/text.h"
#include "layout.h"

/* A cell that is wider than this pushes its own row aside, and not the others. */
enum { GAP = 2, MOST_COLUMNS = 12, WIDEST_CELL = 66 };

void render_cells(GString *out, const json_t *tree, const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  bool has_heading = get_flag(tree, "has_heading");
  size_t widths[MOST_COLUMNS] = {0};
  bool is_used[MOST_COLUMNS] = {0};
  FOR_EACH_ITEM (row, tree, "table") {
    for (size_t i = 0; i < MIN(json_array_size(row), MOST_COLUMNS); i++) {
      size_t width = text_width(string_or_empty(json_array_get(row, i)));
      if (i + 1 < json_array_size(row) && width <= WIDEST_CELL) widths[i] = MAX(widths[i], width);
      is_used[i] |= width && (row_index || !has_heading);
    }
  }
  FOR_EACH_ITEM (row, tree, "table") {
    for (size_t i = 0, start = 0; i < MIN(json_array_size(row), MOST_COLUMNS); i++) {
      const char *text = string_or_empty(json_array_get(row, i));
      if (!is_used[i]) continue;
      if (*text && start) page_move_to(&page, MAX(start, page.column + GAP));
      page_write(&page, has_heading && !row_index ? STYLE_STRONG : STYLE_PLAIN, text);
      start += widths[i] + GAP;
    }
    page_end_line(&page);
  }
}
