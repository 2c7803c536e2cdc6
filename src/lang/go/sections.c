#include "coreinspect/base/text.h"
#include "go.h"

enum { GROUPS_DISPLAYED = 24 };

static ReportSection *add_section(const Go *go, GPtrArray *sections, const char *name,
                                  const char *title, const Stack *stack) {
  ReportSection *section = report_section_create("go", name, stack);
  section->title = title;
  section->tier = debug_info_tier(go->info, go->table->module);
  g_ptr_array_add(sections, section);
  return section;
}

static char *count_goroutines(uint64_t count) {
  g_autofree char *number = text_count(count);
  return g_strdup_printf("%s goroutine%s", number, plural(count));
}

char *go_group_state(const GoGroup *group) {
  GString *text = g_string_new(group->state);
  if (group->channel) g_string_append_printf(text, " on 0x%" G_GINT64_MODIFIER "x", group->channel);
  return g_string_free(text, FALSE);
}

static void add_place(Row *row, GString *text, const char *words, const char *prefix,
                      const SourceFrame *source) {
  if (!source || !source->file) return;
  g_autofree char *place = source_frame_text(source);
  g_autofree char *function = g_strconcat(prefix, "function", NULL);
  g_autofree char *file = g_strconcat(prefix, "file", NULL);
  g_autofree char *line = g_strconcat(prefix, "line", NULL);
  g_string_append_printf(text, "%s %s", words, place);
  row_add_field(row, function, source->function);
  row_add_field(row, file, source->file);
  row_add_fieldf(row, line, "%u", source->line);
}

static void add_group(ReportSection *section, const GoGroup *group) {
  Row *row = report_section_add_row(section);
  g_autoptr(GString) ids = g_string_new(NULL);
  FOR_EACH_ELEMENT (const uint64_t, id, group->ids)
    g_string_append_printf(ids, "%s%" G_GUINT64_FORMAT, ids->len ? " " : "", *id);
  row_add_fieldf(row, "count", "%" G_GUINT64_FORMAT, group->count);
  row_add_field(row, "ids", ids->str);
  row_add_field(row, "state", group->state);
  if (group->channel) row_add_fieldf(row, "channel", "0x%" G_GINT64_MODIFIER "x", group->channel);
  g_autofree char *count = count_goroutines(group->count);
  g_autofree char *state = go_group_state(group);
  GString *text = g_string_new(group->count > 1 ? count : "goroutine ");
  g_string_append_printf(text, "%s [%s]", group->count > 1 ? "" : ids->str, state);
  if (group->is_on_thread) row_add_fieldf(row, "tid", "%d", group->stack->thread->tid);
  add_place(row, text, " in", "", go_group_place(group));
  add_place(row, text, ", started by", "creator_", &group->creator);
  row->text = g_string_free(text, FALSE);
}

static void add_heading(const Go *go, GPtrArray *sections, const Stack *stack) {
  uint64_t g = go_goroutine_on(go, stack);
  if (!g) return;
  ReportSection *section = add_section(go, sections, "goroutine", "Goroutine", stack);
  section->place = PLACE_HEADING;
  Row *row = report_section_add_row(section);
  uint64_t id = go_word(go->table, g + go->table->layout.g_id);
  row->text = g_strdup_printf("goroutine %" G_GUINT64_FORMAT, id);
  row_add_fieldf(row, "id", "%" G_GUINT64_FORMAT, id);
}

void go_add_sections(void *state, const SectionRequest *request, GPtrArray *sections) {
  const Go *go = state;
  ReportSection *summary = add_section(go, sections, "runtime", "Go", NULL);
  summary->place = PLACE_SUMMARY;
  Row *row = report_section_add_row(summary);
  g_autofree char *count = count_goroutines(go->count);
  row->text = g_strdup_printf("%s in %s; %s%s", go->table->version, go->table->module->name, count,
                              go->absence ? " were read" : "");
  row_add_field(row, "version", go->table->version);
  row_add_field(row, "module", go->table->module->name);
  row_add_fieldf(row, "goroutines", "%" G_GUINT64_FORMAT, go->count);

  ReportSection *section = add_section(go, sections, "goroutines", "Goroutines", NULL);
  section->absence = go->absence;
  FOR_EACH_POINTER (const GoGroup, group, go->groups) {
    add_group(section, group);
    section->rows_displayed += !group->is_runtimes && section->rows_displayed < GROUPS_DISPLAYED;
  }
  FOR_EACH_POINTER (const Stack, stack, request->stacks) add_heading(go, sections, stack);
}
