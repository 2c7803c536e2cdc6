#include "coreinspect/base/each.h"
#include "coreinspect/base/text.h"
#include "layout.h"

enum { MOST_TID_RANGES = 6, MOST_NAMES = 2, LONGEST_NAME = 48 };

static long long tid_at(const GPtrArray *group, guint index) {
  return get_integer(group->pdata[index], "tid");
}

void append_tids(GString *text, const GPtrArray *group) {
  guint next = 0;
  for (guint ranges = 0; next < group->len && ranges < MOST_TID_RANGES; ranges++) {
    guint first = next++;
    while (next < group->len && tid_at(group, next) - 1 == tid_at(group, next - 1)) next++;
    g_string_append_printf(text, "%s%lld", first ? ", " : "", tid_at(group, first));
    if (next - first > 1) g_string_append_printf(text, "-%lld", tid_at(group, next - 1));
  }
  if (next < group->len) g_string_append_printf(text, " and %u more", group->len - next);
}

static void append_wait(GString *text, const GPtrArray *group) {
  const json_t *wait = json_object_get(group->pdata[0], "wait");
  bool is_shared = true;
  for (guint i = 1; i < group->len; i++)
    is_shared &= has_value(json_object_get(group->pdata[i], "wait"), "text",
                           get_string_or(wait, "text", ""));
  if (!wait) return;
  if (!is_shared)
    g_string_append_printf(text, ", each waiting on a%s %s",
                           has_value(wait, "kind", "initialization") ? "n" : "",
                           get_string_or(wait, "kind", ""));
  else
    g_string_append_printf(text, ", waiting %s %s",
                           has_value(wait, "kind", "system-call") ? "in"
                           : has_value(wait, "kind", "join")      ? "for"
                                                                  : "on",
                           get_string_or(wait, "text", ""));
  if (is_shared && get_flag(wait, "inferred")) g_string_append(text, " (inferred)");
}

static void append_names(GString *text, const GPtrArray *group) {
  guint named = 0;
  FOR_EACH_POINTER (const json_t, thread, group) {
    const char *name = get_string(thread, "name");
    if (!name || named++ >= MOST_NAMES) continue;
    g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));
    g_string_append_printf(text, "%s \"%s%s\"", named > 1 ? "," : "", start,
                           strlen(start) < strlen(name) ? "..." : "");
  }
  if (named && group->len > MIN(named, MOST_NAMES)) g_string_append(text, " and others");
}

static void append_task(GString *text, const json_t *task) {
  const json_t *creator = json_object_get(task, "started_by");
  g_autofree char *others = text_count(get_integer(task, "count") - 1);
  g_autofree char *place = source_place(creator);
  if (get_integer(task, "count") > 1) g_string_append_printf(text, " and %s like it", others);
  if (get_string(task, "state")) g_string_append_printf(text, " [%s]", get_string(task, "state"));
  if (creator)
    g_string_append_printf(text, ", started by %s (%s)", get_string_or(creator, "function", "??"),
                           place);
}

static void render_group_heading(Page *page, const json_t *report, const GPtrArray *group,
                                 GPtrArray *sections) {
  const json_t *crash = json_object_get(report, "crash");
  const char *kind = get_string_or(group->pdata[0], "kind", "thread");
  g_autoptr(GString) text = g_string_new(kind);
  *text->str = g_ascii_toupper(*kind);
  g_string_append_c(text, ' ');
  if (group->len > 1) {
    g_autofree char *count = text_count(group->len);
    g_string_printf(text, "%s %ss: ", count, kind);
  }
  append_tids(text, group);
  const json_t *blame = json_object_get(crash, "blame");
  bool is_signalled = tid_at(group, 0) == get_integer(crash, "tid");
  bool is_blamed = blame ? tid_at(group, 0) == get_integer(blame, "tid") : is_signalled;
  bool has_crashed = is_blamed && !has_value(crash, "kind", "killed") &&
                     !has_value(crash, "kind", "deadlock") && !has_value(crash, "kind", "hang");
  if (get_string(crash, "signal") && (has_crashed || is_signalled))
    g_string_append(text, has_crashed ? " (crashed)" : " (signalled)");
  if (group->len > 1) g_string_append(text, " (values of the first)");
  append_task(text, group->pdata[0]);
  append_names(text, group);
  append_wait(text, group);
  for (guint i = 0; group->len == 1 && i < sections->len; i++) {
    if (!has_value(sections->pdata[i], "place", "heading")) continue;
    FOR_EACH_ITEM (row, g_steal_pointer(&sections->pdata[i]), "rows")
      g_string_append_printf(text, " [%s]", get_string_or(row, "text", ""));
  }
  page_heading(page, text->str,
               is_blamed || (is_signalled && group->len == 1) ? BLOCK_OPEN : BLOCK_COLLAPSED);
}

void render_registers(Page *page, const json_t *thread) {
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
  FOR_EACH_ITEM (item, report, "threads") {
    guint index = get_flag(report, "folded") ? (guint)get_integer(item, "group") : groups->len;
    if (index >= groups->len)
      g_ptr_array_add(groups,
                      g_memdup2(&(Group){g_ptr_array_new(), g_ptr_array_new()}, sizeof(Group)));
    Group *group = groups->pdata[MIN(index, groups->len - 1)];
    g_ptr_array_add(group->threads, (void *)item);
    if (!get_string(item, "kind"))
      g_hash_table_insert(by_tid, GINT_TO_POINTER(get_integer(item, "tid")), group);
  }
  FOR_EACH_ITEM (item, report, "sections") {
    Group *group = g_hash_table_lookup(by_tid, GINT_TO_POINTER(get_integer(item, "tid")));
    if (group && !has_value(item, "place", "summary") && !has_value(item, "place", "woven"))
      g_ptr_array_add(group->sections, (void *)item);
  }
  return groups;
}

void render_threads(Page *page, const json_t *report) {
  g_autoptr(GPtrArray) groups = group_threads(report);
  FOR_EACH_POINTER (const Group, group, groups) {
    render_group_heading(page, report, group->threads, group->sections);
    render_frames(page, group->threads->pdata[0],
                  json_object_get(json_object_get(report, "crash"), "blame"));
    render_registers(page, group->threads->pdata[0]);
    render_thread_sections(page, group->sections, group->threads->len);
  }
}
