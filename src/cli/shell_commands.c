#include "shell_commands.h"

#include "coreinspect/base/error.h"
#include "coreinspect/render/tree.h"

static bool parse_number(const char *text, int64_t otherwise, int64_t *number, GError **error) {
  *number = otherwise;
  return !*text ||
         g_ascii_string_to_signed(text + (*text == '#'), 10, 0, INT32_MAX, number, NULL) ||
         fail(error, "\"%s\" is not a number", text);
}

static void show_frame(Shell *shell, FrameParts parts) {
  g_autoptr(json_t) frame = reporter_frame(shell->reporter, shell->tid, shell->frame);
  render_one_frame(shell->out, frame, parts, shell->render);
}

static bool select_frame(Shell *shell, int64_t frame, GError **error) {
  if (!reporter_check_frame(shell->reporter, shell->tid, &frame, error)) return false;
  shell->frame = frame;
  show_frame(shell, FRAME_CALL);
  return true;
}

static bool run_threads(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "threads takes no argument");
  render_thread_list(shell->out, shell->report, shell->tid, shell->render);
  return true;
}

static bool run_thread(Shell *shell, const char *argument, GError **error) {
  int64_t tid = 0;
  if (!parse_number(argument, shell->tid, &tid, error)) return false;
  const json_t *thread = NULL;
  for (Items threads = items_of(shell->report, "threads"); next_item(&threads, &thread);) {
    if (get_integer(thread, "tid") != tid) continue;
    shell->tid = (int32_t)tid;
    g_string_append_printf(shell->out, "Thread %d\n", shell->tid);
    return select_frame(shell, *argument ? -1 : shell->frame, error);
  }
  return fail(error, "there is no thread %s; `threads` lists them", argument);
}

static bool run_backtrace(Shell *shell, const char *argument, GError **error) {
  if (*argument) return fail(error, "bt takes no argument; choose a thread with `thread TID`");
  g_autoptr(json_t) thread = reporter_thread(shell->reporter, shell->tid);
  render_one_thread(shell->out, thread, shell->render);
  return true;
}

static bool run_frame(Shell *shell, const char *argument, GError **error) {
  int64_t frame = 0;
  return parse_number(argument, shell->frame, &frame, error) && select_frame(shell, frame, error);
}

static bool run_up(Shell *shell, const char *argument, GError **error) {
  int64_t count = 0;
  return parse_number(argument, 1, &count, error) &&
         select_frame(shell, shell->frame + count, error);
}

static bool run_down(Shell *shell, const char *argument, GError **error) {
  int64_t count = 0;
  if (!parse_number(argument, 1, &count, error)) return false;
  return count <= shell->frame ? select_frame(shell, shell->frame - count, error)
                               : fail(error, "there is no frame below 0");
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

static bool has_mistake(Shell *shell, json_t *result) {
  const json_t *value = json_array_get(json_object_get(result, "values"), 0);
  shell->is_incomplete |=
      !get_flag(value, "complete") || json_is_false(json_object_get(result, "complete"));
  if (!json_object_get(value, "error")) return false;
  g_autoptr(GString) text = g_string_new(NULL);
  json_object_del(result, "warnings");
  render_mistakes(text, result);
  fputs(text->str, stderr);
  return true;
}

static bool run_print(Shell *shell, const char *argument, GError **error) {
  if (!*argument) return fail(error, "write print EXPR");
  g_autoptr(json_t) result = reporter_values(shell->reporter, shell->tid, shell->frame,
                                             (char *[]){(char *)argument, NULL});
  if (!has_mistake(shell, result)) render_values(shell->out, result, shell->render);
  return true;
}

static bool run_holders(Shell *shell, const char *argument, GError **error) {
  if (!*argument) return fail(error, "write holders EXPR");
  g_autoptr(json_t) result = reporter_holders(shell->reporter, shell->tid, shell->frame, argument);
  if (!has_mistake(shell, result)) render_holders(shell->out, result, shell->render);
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
    {"frame", "f", "frame [N]", "select a frame", run_frame},
    {"up", NULL, "up [N]", "go to the caller", run_up},
    {"down", NULL, "down [N]", "go to the callee", run_down},
    {"locals", NULL, "locals", "the frame's arguments and locals", run_locals},
    {"print", "p", "print EXPR", "the value of a C expression", run_print},
    {"registers", NULL, "registers", "the registers that are known in the frame", run_registers},
    {"holders", NULL, "holders EXPR", "the frames, variables and rows that hold this value",
     run_holders},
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

static bool move_in_section(Shell *shell, const json_t *section, int direction, GError **error) {
  const json_t *nearest = NULL;
  const json_t *row = NULL;
  for (Items rows = items_of(section, "rows"); next_item(&rows, &row);)
    if (json_object_get(row, "frame") &&
        direction * (get_integer(row, "frame") - shell->frame) > 0 &&
        (!nearest || direction * (get_integer(nearest, "frame") - get_integer(row, "frame")) > 0))
      nearest = row;
  if (!nearest)
    return fail(error, "there is no %s frame further %s", get_string(section, "name"),
                direction > 0 ? "up" : "down");
  if (!select_frame(shell, get_integer(nearest, "frame"), error)) return false;
  g_autoptr(json_t) only = json_pack("{s[O]}", "rows", nearest);
  render_one_section(shell->out, only, shell->render);
  return true;
}

static bool run_section(Shell *shell, const char *name, const char *argument, GError **error) {
  int direction = (strcmp(argument, "up") == 0) - (strcmp(argument, "down") == 0);
  bool is_known = strcmp(name, "dispatch") == 0;
  size_t start = shell->out->len;
  const json_t *section = NULL;
  for (Items sections = items_of(shell->report, "sections"); next_item(&sections, &section);) {
    if (!has_value(section, "name", name) && !has_value(section, "profile", name)) continue;
    is_known = true;
    if (*argument && !direction) return fail(error, "write %s, %s up or %s down", name, name, name);
    if (get_integer(section, "tid") && get_integer(section, "tid") != shell->tid) continue;
    if (direction) return move_in_section(shell, section, direction, error);
    render_one_section(shell->out, section, shell->render);
  }
  if (!is_known) return fail(error, "there is no command or section \"%s\"; try `help`", name);
  if (shell->out->len == start)
    g_string_append_printf(shell->out, "Thread %d has no %s rows.\n", shell->tid, name);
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

static void add_names(GPtrArray *words, const json_t *object, const char *key) {
  const json_t *item = NULL;
  for (Items items = items_of(object, key); next_item(&items, &item);)
    if (!g_ptr_array_find_with_equal_func(words, get_string(item, "name"), g_str_equal, NULL))
      g_ptr_array_add(words, g_strdup(get_string(item, "name")));
}

GPtrArray *shell_complete(Shell *shell, const char *line) {
  GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
  const json_t *thread = NULL;
  if (!strchr(line, ' ')) {
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
      g_ptr_array_add(words, g_strdup(commands[i].name));
    g_ptr_array_add(words, g_strdup("quit"));
    add_names(words, shell->report, "sections");
  } else if (g_str_has_prefix(line, "thread ")) {
    for (Items threads = items_of(shell->report, "threads"); next_item(&threads, &thread);)
      g_ptr_array_add(words, g_strdup_printf("%lld", get_integer(thread, "tid")));
  } else {
    g_autoptr(json_t) frame = reporter_frame(shell->reporter, shell->tid, shell->frame);
    add_names(words, frame, "arguments");
    add_names(words, frame, "locals");
  }
  return words;
}
