#include "shell_commands.h"

#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"

static bool parse_number(const char *text, int64_t otherwise, int64_t *number, GError **error) {
  *number = otherwise;
  return !*text ||
         g_ascii_string_to_signed(text + (*text == '#'), 10, 0, INT32_MAX, number, NULL) ||
         fail(error, "\"%s\" is not a number", text);
}

static void show_frame(Shell *shell, FrameParts parts) {
  g_autoptr(json_t) frame = reporter_frame(shell->reporter, shell->focus);
  render_one_frame(shell->out, frame, parts, shell->render);
}

static bool select_frame(Shell *shell, uint32_t index) {
  shell->focus.index = index;
  show_frame(shell, FRAME_CALL);
  return true;
}

static bool run_threads(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "threads takes no argument");
  render_thread_list(shell->out, shell->report, shell->focus.thread->id, shell->render);
  return true;
}

static bool run_thread(Shell *shell, const char *argument, GError **error) {
  int64_t tid = 0;
  if (*argument &&
      (!parse_number(argument, 0, &tid, error) ||
       !analysis_focus(shell->analysis, tid ? (int32_t)tid : -1, NULL, &shell->focus, error)))
    return false;
  g_string_append_printf(shell->out, "Thread %d\n", shell->focus.thread->id);
  return select_frame(shell, shell->focus.index);
}

static bool run_backtrace(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "bt takes no argument; choose a thread with `thread TID`");
  g_autoptr(json_t) thread = reporter_backtrace(shell->reporter, shell->focus.thread);
  render_one_thread(shell->out, thread, shell->render);
  return true;
}

static bool run_frame(Shell *shell, const char *argument, GError **error) {
  uint32_t index = shell->focus.index;
  return (!*argument || thread_find_frame(shell->focus.thread, argument, &index, error)) &&
         select_frame(shell, index);
}

/* From a frame that `bt` shows, this passes over those that it leaves out. */
static bool move(Shell *shell, const char *argument, int direction, GError **error) {
  FrameList list = shell->focus.thread->list;
  unsigned passed_over = ~focus_frame(shell->focus).roles & ROLE_REPLACED;
  uint32_t index = shell->focus.index;
  int64_t count = 0;
  if (!parse_number(argument, 1, &count, error)) return false;
  while (count) {
    if ((index += direction) >= frame_list_length(list))
      return fail(error, direction < 0 ? "there is no frame below 0"
                                       : "the stack has no frame that far up");
    count -= !(frame_list_at(list, index).roles & passed_over);
  }
  return select_frame(shell, index);
}

static bool run_up(Shell *shell, const char *argument, GError **error) {
  return move(shell, argument, 1, error);
}
static bool run_down(Shell *shell, const char *argument, GError **error) {
  return move(shell, argument, -1, error);
}

static bool run_locals(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "locals takes no argument");
  show_frame(shell, FRAME_VARIABLES);
  return true;
}

static bool run_registers(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "registers takes no argument; try `print $%s`", argument);
  show_frame(shell, FRAME_REGISTERS);
  return true;
}

/* Shows the value unless `is_quiet`, or else the mistake; false for a mistake. */
static bool show_answer(Shell *shell, const Answer *answer, bool is_quiet) {
  g_autoptr(json_t) result = reporter_values(shell->reporter, shell->focus, answer, 1);
  shell->is_incomplete |= answer->result.is_incomplete;
  if (answer->value.absence != ABSENT_INVALID) {
    if (!is_quiet) render_values(shell->out, result, shell->render);
    return true;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  json_object_del(result, "warnings");
  render_mistakes(text, result);
  fputs(text->str, stderr);
  return false;
}

static bool run_print(Shell *shell, const char *argument, GError **error) {
  if (!*argument) return fail(error, "write print EXPR");
  g_auto(Answer) answer = analysis_evaluate(shell->analysis, shell->focus, argument);
  show_answer(shell, &answer, false);
  return true;
}

static bool run_holders(Shell *shell, const char *argument, GError **error) {
  if (!*argument) return fail(error, "write holders EXPR");
  g_auto(Answer) answer = analysis_evaluate(shell->analysis, shell->focus, argument);
  if (!show_answer(shell, &answer, true)) return true;
  if (value_is_object(answer.value))
    return fail(error, "holders takes the value of a C expression");
  bool is_complete = false;
  g_autoptr(GArray) holders = analysis_find_holders(shell->analysis, answer.value, &is_complete);
  g_autoptr(json_t) result = reporter_holders(shell->reporter, holders, is_complete);
  render_holders(shell->out, result, shell->render);
  shell->is_incomplete |= !is_complete;
  return true;
}

static bool run_heap(Shell *shell, const char *argument, GError **error) {
  HeapQuestion question = {.wants_leaks = strcmp(argument, "leaks") == 0};
  question.has_address = *argument && !question.wants_leaks;
  if (question.has_address) {
    g_auto(Answer) answer = analysis_evaluate(shell->analysis, shell->focus, argument);
    if (!show_answer(shell, &answer, true)) return true;
    question.address = analysis_address_of(shell->analysis, answer.value);
    if (!question.address) return fail(error, "%s has no address: it is %s", argument, answer.text);
  }
  bool is_exact = false;
  g_autoptr(json_t) result = reporter_heap(shell->reporter, question, &is_exact);
  render_heap(shell->out, result, shell->render);
  shell->is_incomplete |= !is_exact;
  return true;
}

static bool run_report(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "report takes no argument");
  render_report(shell->out, shell->report, shell->render);
  return true;
}

static bool run_help(Shell *shell, const char *argument, GError **error);

static const struct Command {
  const char *name, *alias, *usage, *help;
  bool (*run)(Shell *shell, const char *argument, GError **error);
} commands[] = {
    {"threads", NULL, "threads", "list the threads", run_threads},
    {"thread", "t", "thread [TID]", "select a thread", run_thread},
    {"bt", "backtrace", "bt", "the selected thread's stack", run_backtrace},
    {"frame", "f", "frame [N]", "select a frame, by its number or as py0, py1...", run_frame},
    {"up", NULL, "up [N]", "go to the caller", run_up},
    {"down", NULL, "down [N]", "go to the callee", run_down},
    {"locals", NULL, "locals", "the frame's arguments and locals", run_locals},
    {"print", "p", "print EXPR", "the value of a C expression", run_print},
    {"registers", NULL, "registers", "the registers that are known in the frame", run_registers},
    {"holders", NULL, "holders EXPR", "the frames, variables, rows and blocks that hold this value",
     run_holders},
    {"heap", NULL, "heap [leaks|EXPR]", "what fills the heap; what leaked; the block at an address",
     run_heap},
    {"report", NULL, "report", "the whole report", run_report},
    {"help", "?", "help", "this list", run_help},
};

static bool run_help(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "help takes no argument");
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    g_string_append_printf(shell->out, "%-18s%s\n", commands[i].usage, commands[i].help);
  g_string_append(shell->out,
                  "SECTION           a profile's section by its name, such as dispatch\n"
                  "SECTION up|down   go to the next frame that has a row in that section\n"
                  "quit              leave\n");
  return true;
}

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
  select_frame(shell, shell->focus.index + direction * least);
  g_autoptr(json_t) only =
      json_pack("{s[o]}", "rows", reporter_row(shell->reporter, section, nearest));
  render_one_section(shell->out, only, shell->render);
  return true;
}

static bool run_section(Shell *shell, const char *name, const char *argument, GError **error) {
  int direction = (strcmp(argument, "up") == 0) - (strcmp(argument, "down") == 0);
  bool is_known = strcmp(name, "dispatch") == 0;
  size_t start = shell->out->len;
  const GPtrArray *sections = analysis_sections(shell->analysis);
  FOR_EACH_POINTER (const ReportSection, section, sections) {
    if (strcmp(section->name, name) != 0 && strcmp(section->profile, name) != 0) continue;
    is_known = true;
    if (*argument && !direction) return fail(error, "write %s, %s up or %s down", name, name, name);
    if (section->stack && section->stack != shell->focus.thread->list.stack) continue;
    if (direction) return move_in_section(shell, section, direction, error);
    g_autoptr(json_t) tree = reporter_section(shell->reporter, section);
    render_one_section(shell->out, tree, shell->render);
  }
  if (!is_known) return fail(error, "there is no command or section \"%s\"; try `help`", name);
  if (shell->out->len == start)
    g_string_append_printf(shell->out, "Thread %d has no %s rows.\n", shell->focus.thread->id,
                           name);
  return true;
}

bool shell_run(Shell *shell, char *line, GError **error) {
  char *argument = line + strcspn(line, " \t");
  if (*argument) *argument++ = '\0';
  g_strchug(argument);
  for (const struct Command *command = commands; command < commands + G_N_ELEMENTS(commands);
       command++)
    if (g_ascii_strcasecmp(line, command->name) == 0 || g_strcmp0(line, command->alias) == 0)
      return command->run(shell, argument, error);
  return run_section(shell, line, argument, error);
}

static void add_word(GPtrArray *words, const char *word) {
  if (!g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
    g_ptr_array_add(words, text_escape(word));
}

GPtrArray *shell_complete(Shell *shell, const char *line) {
  GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
  if (!strchr(line, ' ')) {
    const GPtrArray *sections = analysis_sections(shell->analysis);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) add_word(words, commands[i].name);
    add_word(words, "quit");
    for (guint i = 0; i < sections->len; i++)
      add_word(words, ((ReportSection *)sections->pdata[i])->name);
  } else if (g_str_has_prefix(line, "thread ")) {
    const GArray *threads = analysis_threads(shell->analysis);
    for (guint i = 0; i < threads->len; i++)
      g_ptr_array_add(words,
                      g_strdup_printf("%d", g_array_index(threads, ListedThread, i).thread->id));
  } else {
    g_autoptr(GPtrArray) names = focus_variable_names(shell->focus);
    for (guint i = 0; i < names->len; i++) add_word(words, names->pdata[i]);
  }
  return words;
}
