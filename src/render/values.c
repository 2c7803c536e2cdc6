#include "coreinspect/base/absence.h"
#include "coreinspect/base/text.h"
#include "layout.h"

char *variable_text(const json_t *variable) {
  const char *value = get_string(variable, "value");
  return value ? g_strdup(value) : absence_text(get_string_or(variable, "absent", ""));
}

void render_mistakes(GString *out, const json_t *report) {
  Page page = {.out = out, .options = &(RenderOptions){0}};
  FOR_EACH_ITEM (entry, report, "values") {
    const json_t *error = json_object_get(entry, "error");
    if (!error) continue;
    const char *text = get_string_or(entry, "expression", "");
    glong column = CLAMP(get_integer(error, "column"), 1, g_utf8_strlen(text, -1) + 1);
    g_autofree char *before = g_utf8_substring(text, 0, column - 1);
    page_linef(&page, STYLE_PLAIN, "coreinspect: column %ld: %s", column,
               get_string_or(error, "message", ""));
    page_linef(&page, STYLE_PLAIN, "  %s", text);
    page_move_to(&page, 2 + text_width(before));
    page_line(&page, STYLE_PLAIN, "^");
  }
  render_warnings(&page, report);
}

void render_value_lines(Page *page, const json_t *report) {
  page_begin(page);
  FOR_EACH_ITEM (entry, report, "values") {
    g_autofree char *text = variable_text(entry);
    page_line(page, get_string(entry, "value") ? STYLE_PLAIN : STYLE_FAINT, text);
  }
}
