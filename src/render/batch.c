#include "coreinspect/base/text.h"
#include "layout.h"

enum { INDENT = 9, MOST_FAILURES_SHOWN = 10 };

static void render_group(Page *page, const json_t *group) {
  g_autofree char *count = text_count(get_integer(group, "count"));
  g_autofree char *summary = g_strdup_printf("%s: %s", get_string_or(group, "executable", "?"),
                                             get_string_or(group, "summary", ""));
  page_writef(page, STYLE_STRONG, "%*s  ", INDENT - 2, count);
  page_paragraph(page, STYLE_PLAIN, 0, INDENT + 2, summary);
  g_autofree char *signature = signature_text(get_string_or(group, "signature", ""),
                                              get_string_or(group, "kind", ""), group);
  page_paragraph(page, STYLE_FAINT, INDENT, INDENT + 2, signature);
  page_move_to(page, INDENT);
  page_line(page, STYLE_PLACE,
            has_value(group, "example", "") ? "(no file is kept)" : get_string(group, "example"));
}

void render_groups(Page *page, const json_t *result) {
  long long total = get_integer(result, "count");
  long long groups = (long long)count_items(result, "groups");
  long long failed = get_integer(result, "failed");
  g_autofree char *count = text_count(total);
  g_autofree char *title = g_strdup_printf("%s crash%s in %lld group%s", count,
                                           total == 1 ? "" : "es", groups, plural(groups));
  page_title(page, title);
  FOR_EACH_ITEM (item, result, "groups") {
    if (item_index) page_end_line(page);
    render_group(page, item);
  }
  g_autofree char *heading =
      g_strdup_printf("%lld file%s could not be read or signed", failed, plural(failed));
  if (failed) page_heading(page, heading, BLOCK_ESSENTIAL);
  FOR_EACH_ITEM (item, result, "failures") {
    if (item_index == MOST_FAILURES_SHOWN) break;
    const char *reason = get_string_or(item, "reason", "");
    const char *path = get_string_or(item, "path", "");
    page_move_to(page, 2);
    if (!strstr(reason, path)) page_writef(page, STYLE_PLAIN, "%s: ", path);
    page_paragraph(page, STYLE_PLAIN, 0, 4, reason);
  }
  if (failed <= MOST_FAILURES_SHOWN) return;
  page_linef(page, STYLE_FAINT, "  ... %lld more; see --format json", failed - MOST_FAILURES_SHOWN);
}
