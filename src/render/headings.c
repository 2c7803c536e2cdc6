/* The words that introduce a thread, or a group of them. */
#include "coreinspect/base/each.h"
#include "coreinspect/base/text.h"
#include "layout.h"

enum { MOST_TID_RANGES = 6, LONGEST_NAME = 48 };

static long long tid_at(const GPtrArray *group, guint index) {
  return get_integer(group->pdata[index], "tid");
}

static void append_ranges(GString *text, const GPtrArray *group, guint most) {
  guint next = 0;
  for (guint ranges = 0; next < group->len && (ranges < most || next + 1 == group->len); ranges++) {
    guint first = next++;
    while (next < group->len && tid_at(group, next) - 1 == tid_at(group, next - 1)) next++;
    g_string_append_printf(text, "%s%lld", first ? ", " : "", tid_at(group, first));
    if (next - first > 1) g_string_append_printf(text, "-%lld", tid_at(group, next - 1));
  }
  g_autofree char *rest = text_count(group->len - next);
  if (next < group->len) g_string_append_printf(text, " and %s more", rest);
}

void append_tids(GString *text, const GPtrArray *group) {
  append_ranges(text, group, MOST_TID_RANGES);
}

static void append_kind_of_wait(GString *text, const json_t *wait) {
  if (has_value(wait, "kind", "join"))
    g_string_append(text, ", each waiting for a thread to end");
  else if (has_value(wait, "kind", "system-call"))
    g_string_append(text, ", each in a system call");
  else
    g_string_append_printf(text, ", each waiting on a%s %s",
                           has_value(wait, "kind", "initialization") ? "n" : "",
                           get_string_or(wait, "kind", ""));
}

static void append_wait(GString *text, const GPtrArray *group) {
  const json_t *wait = json_object_get(group->pdata[0], "wait");
  bool is_shared = true;
  for (guint i = 1; i < group->len; i++)
    is_shared &= has_value(json_object_get(group->pdata[i], "wait"), "text",
                           get_string_or(wait, "text", ""));
  const json_t *first = group->pdata[0];
  if (!wait && json_object_get(first, "outline") && !get_string(first, "kind"))
    g_string_append(text, ", just entering or leaving a wait");
  if (!wait) return;
  if (!is_shared)
    append_kind_of_wait(text, wait);
  else
    g_string_append_printf(text, ", waiting %s %s",
                           has_value(wait, "kind", "system-call") ? "in"
                           : has_value(wait, "kind", "join")      ? "for"
                                                                  : "on",
                           get_string_or(wait, "text", ""));
  if (is_shared && get_flag(wait, "inferred")) g_string_append(text, " (inferred)");
}

static void append_names(GString *text, const GPtrArray *group, guint most) {
  guint named = 0;
  FOR_EACH_POINTER (const json_t, thread, group) {
    const char *name = get_string(thread, "name");
    if (!name || named++ >= most) continue;
    g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));
    g_string_append_printf(text, "%s \"%s%s\"", named > 1 ? "," : "", start,
                           strlen(start) < strlen(name) ? "..." : "");
  }
  if (named && group->len > MIN(named, most)) g_string_append(text, " and others");
}

long long count_threads(const GPtrArray *group) {
  long long count = 0;
  FOR_EACH_POINTER (const json_t, thread, group)
    count += CLAMP(get_integer(thread, "count"), 1, UINT32_MAX);
  return count;
}

static void append_who(GString *text, const GPtrArray *group, guint most_ranges) {
  const char *kind = get_string_or(group->pdata[0], "kind", "thread");
  long long count = count_threads(group);
  if (count > 1 && !get_string(group->pdata[0], "kind")) {
    g_autofree char *number = text_count(count);
    g_string_append_printf(text, "%s %ss: ", number, kind);
    append_ranges(text, group, most_ranges);
    return;
  }
  g_autofree char *others = text_count(count - 1);
  if (*kind) g_string_append_printf(text, "%c%s ", g_ascii_toupper(*kind), kind + 1);
  g_string_append_printf(text, "%lld", tid_at(group, 0));
  if (count > 1) g_string_append_printf(text, " and %s like it", others);
}

/* Of "chan receive on 0x10" and "chan receive on 0x20", only "chan receive" is true for both. */
static void append_state(GString *text, const GPtrArray *group) {
  const char *state = get_string(group->pdata[0], "state");
  if (!state) return;
  const char *object = strstr(state, " on ");
  size_t length = strlen(state);
  FOR_EACH_POINTER (const json_t, thread, group)
    if (object && !has_value(thread, "state", state)) length = object - state;
  g_string_append_printf(text, " [%.*s]", (int)length, state);
}

GString *heading_text(const GPtrArray *group, const char *remark, size_t room) {
  static const struct {
    guint ranges, names;
  } lengths[] = {{MOST_TID_RANGES, 2}, {3, 2}, {3, 1}, {2, 1}, {1, 1}};
  const json_t *creator = json_object_get(group->pdata[0], "started_by");
  g_autofree char *place = source_place(creator);
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(lengths) && (!i || text_width(text->str) > room); i++) {
    append_who(g_string_truncate(text, 0), group, lengths[i].ranges);
    g_string_append(text, remark);
    append_state(text, group);
    if (creator)
      g_string_append_printf(text, ", started by %s (%s)", get_string_or(creator, "function", "??"),
                             place);
    append_names(text, group, lengths[i].names);
    append_wait(text, group);
    g_string_replace(text, ANONYMOUS_NAMESPACE, "", 0);
  }
  return text;
}

void append_tag(GString *text, const json_t *section) {
  FOR_EACH_ITEM (row, section, "rows")
    g_string_append_printf(text, " [%s]", get_string_or(row, "text", ""));
}
