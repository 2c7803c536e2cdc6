#include "coreinspect/base/text.h"
#include "layout.h"

enum { BUILD_ID_WIDTH = 40, STATUS_WIDTH = 10, WIDEST_NAME = 42 };

static const char *describe_debug_info(const json_t *module) {
  if (has_value(module, "debug", "dwarf")) return "DWARF";
  if (get_flag(module, "stripped")) return "stripped";
  if (has_value(module, "debug", "symbols")) return "symbols only";
  return has_value(module, "debug", "none") ? "no symbols" : "";
}

static void render_module(Page *page, const json_t *module, size_t name_end, bool only_on_stacks) {
  const char *status = get_string_or(module, "file", "");
  bool is_verified = strcmp(status, "verified") == 0;
  page_move_to(page, only_on_stacks ? 2 : 0);
  page_writef(page, STYLE_PLAIN, "%s  ", get_string_or(module, "name", ""));
  if (only_on_stacks && page->column > name_end + 2) page_end_line(page);
  page_move_to(page, name_end + 2);
  bool lacks_id =
      only_on_stacks && !get_string(module, "build_id") && has_value(module, "file", "unverified");
  page_writef(page, STYLE_FAINT, "%-*s  ", BUILD_ID_WIDTH,
              lacks_id ? "no build-id, so the file is unverified"
                       : get_string_or(module, "build_id", "no build-id"));
  if (only_on_stacks) {
    page_write(page, STYLE_PLAIN, describe_debug_info(module));
    if (!is_verified && !lacks_id)
      page_writef(page, STYLE_WARNING, "%sfile %s", *describe_debug_info(module) ? ", " : "",
                  status);
  } else {
    page_writef(page, is_verified ? STYLE_PLAIN : STYLE_WARNING, "%-*s  ", STATUS_WIDTH, status);
    page_write(page, STYLE_PLACE,
               get_string_or(module, "read_from", get_string_or(module, "path", "")));
  }
  page_end_line(page);
}

static bool is_listed(const json_t *module, bool only_on_stacks) {
  return !only_on_stacks || (get_flag(module, "on_stack") && !get_flag(module, "generated"));
}

void render_module_table(Page *page, const json_t *report, bool only_on_stacks) {
  size_t width = 0;
  FOR_EACH_ITEM (module, report, "modules")
    if (is_listed(module, only_on_stacks))
      width = MAX(width, text_width(get_string_or(module, "name", "")));
  size_t name_end = MIN(width, WIDEST_NAME) + (only_on_stacks ? 2 : 0);
  FOR_EACH_ITEM (module, report, "modules")
    if (is_listed(module, only_on_stacks)) render_module(page, module, name_end, only_on_stacks);
}
