#include "coreinspect/base/text.h"
#include "layout.h"

enum { MOST_TID_RANGES = 6 };

static long long tid_at(const GPtrArray *group, guint index) {
  return get_integer(group->pdata[index], "tid");
}

static void append_tids(GString *text, const GPtrArray *group) {
  guint next = 0;
  for (guint ranges = 0; next < group->len && ranges < MOST_TID_RANGES; ranges++) {
    guint first = next++;
    while (next < group->len && tid_at(group, next) - 1 == tid_at(group, next - 1)) next++;
    g_string_append_printf(text, "%s%lld", first ? ", " : "", tid_at(group, first));
    if (next - first > 1) g_string_append_printf(text, "-%lld", tid_at(group, next - 1));
  }
  if (next < group->len) g_string_append_printf(text, " and %u more", group->len - next);
}

static void render_group_heading(Page *page, const json_t *report, const GPtrArray *group) {
  const json_t *crash = json_object_get(report, "crash");
  g_autoptr(GString) text = g_string_new("Thread ");
  if (group->len > 1) {
    g_autofree char *count = text_count(group->len);
    g_string_printf(text, "%s threads: ", count);
  }
  append_tids(text, group);
  if (tid_at(group, 0) == get_integer(crash, "tid") && !has_value(crash, "kind", "snapshot"))
    g_string_append(text, " (crashed)");
  if (group->len > 1) g_string_append_printf(text, " (values from %lld)", tid_at(group, 0));
  page_heading(page, text->str);
}

static void render_registers(Page *page, const json_t *thread) {
  enum { CELL_WIDTH = 24 };
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(json_object_get(thread, "registers"), name, value) {
    if (page->column + CELL_WIDTH > PAGE_WIDTH + 2) page_end_line(page);
    page_move_to(page, 2 + (page->column + CELL_WIDTH - 3) / CELL_WIDTH * CELL_WIDTH);
    page_writef(page, STYLE_FAINT, "%-4s", name);
    page_write(page, STYLE_PLAIN, json_is_string(value) ? json_string_value(value) : "");
  }
  if (page->column) page_end_line(page);
}

void render_threads(Page *page, const json_t *report) {
  g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  const json_t *thread = NULL;
  for (Items threads = items_of(report, "threads"); next_item(&threads, &thread);) {
    guint group = get_flag(report, "folded") ? (guint)get_integer(thread, "group") : groups->len;
    if (group >= groups->len) {
      group = groups->len;
      g_ptr_array_add(groups, g_ptr_array_new());
    }
    g_ptr_array_add(groups->pdata[group], (void *)thread);
  }
  for (guint i = 0; i < groups->len; i++) {
    const GPtrArray *group = groups->pdata[i];
    render_group_heading(page, report, group);
    render_frames(page, group->pdata[0]);
    render_registers(page, group->pdata[0]);
  }
}
