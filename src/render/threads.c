#include "coreinspect/base/each.h"
#include "layout.h"

static bool is_in_cycle(const json_t *crash, const json_t *thread) {
  FOR_EACH_IN (tid, json_array_get(json_object_get(crash, "cycles"), 0))
    if (json_equal(tid, json_object_get(thread, "tid"))) return true;
  return false;
}

static void render_group_heading(Page *page, const json_t *report, const GPtrArray *group,
                                 GPtrArray *sections) {
  const json_t *crash = json_object_get(report, "crash");
  long long tid = get_integer(group->pdata[0], "tid");
  const json_t *blame = json_object_get(crash, "blame");
  bool is_signalled = tid == get_integer(crash, "tid");
  bool is_blamed = blame ? tid == get_integer(blame, "tid") : is_signalled;
  bool has_crashed = is_blamed && !has_value(crash, "kind", "killed") &&
                     !has_value(crash, "kind", "deadlock") && !has_value(crash, "kind", "hang");
  const char *remark = group->len > 1                 ? " (the first is shown)"
                       : !get_string(crash, "signal") ? ""
                       : has_crashed                  ? " (crashed)"
                       : is_signalled                 ? " (signalled)"
                                                      : "";
  g_autoptr(GString) text = heading_text(group, remark, page_width(page));
  for (guint i = 0; group->len == 1 && i < sections->len; i++)
    if (has_value(sections->pdata[i], "place", "heading"))
      append_tag(text, g_steal_pointer(&sections->pdata[i]));
  bool is_open =
      is_blamed || (is_signalled && group->len == 1) || is_in_cycle(crash, group->pdata[0]);
  page_heading(page, text->str, is_open ? BLOCK_OPEN : BLOCK_COLLAPSED);
}

static void render_registers(Page *page, const json_t *thread) {
  enum { CELL_WIDTH = 24 };
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach(json_object_get(thread, "registers"), name, value) {
    if (page->column + CELL_WIDTH > page_width(page) + 2) page_end_line(page);
    page_move_to(page, 2 + (page->column + CELL_WIDTH - 3) / CELL_WIDTH * CELL_WIDTH);
    page_writef(page, STYLE_FAINT, "%-3s ", name);
    page_write(page, STYLE_PLAIN, string_or_empty(value));
  }
  if (page->column) page_end_line(page);
}

typedef struct {
  GPtrArray *threads, *sections;
} Group;

static void group_destroy(void *data) {
  Group *group = data;
  g_ptr_array_unref(group->threads);
  g_ptr_array_unref(group->sections);
  g_free(group);
}

static GPtrArray *group_threads(const json_t *report) {
  GPtrArray *groups = g_ptr_array_new_with_free_func(group_destroy);
  g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
  FOR_EACH_ITEM (item, report, "threads") {
    if (outline_of(report, item)) continue;
    void *number = GSIZE_TO_POINTER(get_flag(report, "folded") ? (size_t)get_integer(item, "group")
                                                               : item_index);
    Group *group = g_hash_table_lookup(by_number, number);
    if (!group) {
      group = g_memdup2(&(Group){g_ptr_array_new(), g_ptr_array_new()}, sizeof *group);
      g_ptr_array_add(groups, group);
      g_hash_table_insert(by_number, number, group);
    }
    g_ptr_array_add(group->threads, (void *)item);
    if (!get_string(item, "kind"))
      g_hash_table_insert(by_tid, GINT_TO_POINTER(get_integer(item, "tid")), group);
  }
  FOR_EACH_ITEM (item, report, "sections") {
    Group *group = g_hash_table_lookup(by_tid, GINT_TO_POINTER(get_integer(item, "tid")));
    if (group && section_is_under_thread(item)) g_ptr_array_add(group->sections, (void *)item);
  }
  return groups;
}

/* The workers of a parallel loop differ only in how far each has got. */
static bool render_as_teammate(Page *page, const json_t *thread, const GPtrArray *models) {
  if (!page->is_folded || json_object_get(thread, "wait") || get_string(thread, "kind"))
    return false;
  FOR_EACH_POINTER (const json_t, model, models)
    if (render_frames_like(page, thread, model)) return true;
  return false;
}

void render_threads(Page *page, const json_t *report) {
  enum { MOST_MODELS = 8 };
  g_autoptr(GPtrArray) groups = group_threads(report);
  g_autoptr(GPtrArray) firsts = g_ptr_array_new();
  FOR_EACH_POINTER (const Group, group, groups) g_ptr_array_add(firsts, group->threads->pdata[0]);
  page->is_folded = get_flag(report, "folded");
  page->columns = measure_frames(page, firsts);
  g_autoptr(GPtrArray) models = g_ptr_array_new();
  FOR_EACH_POINTER (const Group, group, groups) {
    render_group_heading(page, report, group->threads, group->sections);
    const json_t *thread = group->threads->pdata[0];
    if (!render_as_teammate(page, thread, models)) {
      render_frames(page, thread, json_object_get(json_object_get(report, "crash"), "blame"));
      if (models->len < MOST_MODELS && !get_string(thread, "kind"))
        g_ptr_array_add(models, (void *)thread);
    }
    render_registers(page, thread);
    render_thread_sections(page, group->sections, group->threads->len);
  }
}
