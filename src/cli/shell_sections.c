/* A profile's sections, by their names. */
#include "shell_commands.h"

static bool move_in_section(Shell *shell, const ReportSection *section, int direction,
                            GError **error) {
  FrameList list = shell->focus.thread->list;
  const Row *nearest = NULL;
  int64_t least = INT64_MAX;
  FOR_EACH_POINTER (const Row, row, section->rows) {
    int64_t distance =
        row->frame < 0
            ? 0
            : direction * ((int64_t)frame_list_index_of(list, row->frame) - shell->focus.index);
    if (distance <= 0 || distance >= least) continue;
    nearest = row;
    least = distance;
  }
  if (!nearest)
    return fail(error, "there is no %s frame further %s", section->name,
                direction > 0 ? "up" : "down");
  shell_select_frame(shell, shell->focus.index + direction * least);
  g_autoptr(json_t) only =
      json_pack("{s[o]}", "rows", reporter_row(shell->reporter, section, nearest));
  render_one_section(shell->out, only, shell->render);
  return true;
}

static bool is_called(const ReportSection *section, const char *name) {
  return strcmp(section->name, name) == 0 || strcmp(section->profile, name) == 0;
}

bool shell_has_section(Shell *shell, const char *name) {
  const GPtrArray *sections = analysis_sections(shell->analysis);
  FOR_EACH_POINTER (const ReportSection, section, sections)
    if (is_called(section, name)) return true;
  return strcmp(name, "dispatch") == 0;
}

bool run_section(Shell *shell, const char *argument, GError **error) {
  g_autofree char *name = take_word(&argument);
  if (!shell_has_section(shell, name)) return fail(error, "there is no section \"%s\"", name);
  int direction = (strcmp(argument, "up") == 0) - (strcmp(argument, "down") == 0);
  size_t start = shell->out->len;
  const GPtrArray *sections = analysis_sections(shell->analysis);
  FOR_EACH_POINTER (const ReportSection, section, sections) {
    if (!is_called(section, name)) continue;
    if (*argument && !direction) return fail(error, "write %s, %s up or %s down", name, name, name);
    if (section->stack && section->stack != shell->focus.thread->list.stack) continue;
    if (direction) return move_in_section(shell, section, direction, error);
    g_autoptr(json_t) tree = reporter_section(shell->reporter, section);
    render_one_section(shell->out, tree, shell->render);
  }
  if (shell->out->len == start)
    g_string_append_printf(shell->out, "Thread %d has no %s rows.\n", shell->focus.thread->id,
                           name);
  return true;
}
