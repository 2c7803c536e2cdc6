/* From a line to the command that it names. */
#include "shell_commands.h"

#include "coreinspect/base/text.h"

bool fail_for_absence(const char *expression, Absence absence, GError **error) {
  g_autofree char *reason = absence_text(absence_code(absence));
  return fail(error, "%s is unavailable: %s", expression, reason);
}

bool shell_show_table(Shell *shell, json_t *table) {
  render_cells(shell->out, table, shell->render);
  json_decref(table);
  return true;
}

const Command *command_find(const Command *table, const char *word, bool may_abbreviate) {
  const Command *abbreviated = NULL;
  unsigned count = 0;
  for (const Command *command = table; command->name; command++) {
    if (g_ascii_strcasecmp(word, command->name) == 0 || is_any_of(word, command->aliases))
      return command;
    if (!g_str_has_prefix(command->name, word)) continue;
    abbreviated = command;
    count++;
  }
  return may_abbreviate && count == 1 ? abbreviated : NULL;
}

static bool run_report(Shell *shell, const char *argument, GError **error) {
  if (!expect_nothing(argument, error)) return false;
  render_report(shell->out, shell->report, shell->render);
  return true;
}

static CommandFunction run_help;

static const Command commands[] = {
    {"bt", "backtrace ba bac back where whe py-bt", "bt [full] [N|-N]",
     "the stack, with locals, or its first or last N frames", run_backtrace},
    {"frame", "f", "frame [N]", "select a frame, by its number or as py0, py1...", run_frame},
    {"up", "", "up [N]", "go to the caller", run_up},
    {"down", "do dow", "down [N]", "go to the callee", run_down},
    {"up-silently", "", NULL, NULL, run_up_silently},
    {"down-silently", "", NULL, NULL, run_down_silently},
    {"threads", "", "threads", "list the threads, and what each waits for", run_threads},
    {"thread", "t thr thre threa", "thread [ID]",
     "select a thread; `thread apply all|IDS COMMAND` runs a command in each", run_thread},
    {"print", "p pr pri prin inspect call", "print[/F] EXPR",
     "the value of an expression; F is one of x z o t d u c a f s r", run_print},
    {"output", "", NULL, NULL, run_output},
    {"display", "", NULL, NULL, run_display},
    {"locals", "", "locals", "the frame's arguments and locals", run_locals},
    {"registers", "", "registers [NAME...]", "the frame's registers", run_registers},
    {"whatis", "", "whatis EXPR|TYPE", "the name of a type", run_whatis},
    {"ptype", "", "ptype[/o] EXPR|TYPE",
     "the definition of a type; /o adds offsets, sizes and holes", run_ptype},
    {"x", "", "x[/NFU] ADDRESS",
     "N units of memory; F is as for print, or s or i; U is b, h, w or g", run_examine},
    {"find", "", "find[/UN] FROM, TO, VALUE...", "search memory; TO may be +LENGTH", run_find},
    {"disassemble", "", "disassemble[/rs] [FROM[, TO]]",
     "a function or a range; /r adds bytes, and /s source lines", run_disassemble},
    {"list", "l", "list [LINE|FUNCTION|-]", "source lines, from under --source-dir", run_list},
    {"info", "i", "info TOPIC", "`info` alone lists the topics", run_info},
    {"holders", "", "holders EXPR", "the frames, variables, rows and blocks that hold this value",
     run_holders},
    {"heap", "", "heap [leaks|EXPR]", "what fills the heap; what leaked; the block at an address",
     run_heap},
    {"section", "", "[section] NAME [up|down]",
     "a profile's section, such as dispatch; go to its next frame", run_section},
    {"report", "", "report", "the whole report", run_report},
    {"set", "", "set $NAME = EXPR", "keep a value; also `set print pretty`, `set print elements N`",
     run_set},
    {"printf", "", "printf \"FORMAT\", EXPR...", "values laid out as C does", run_printf},
    {"echo", "", NULL, NULL, run_echo},
    {"help", "? h", "help [COMMAND]", "this list; `quit` leaves", run_help},
    {0},
};

static bool run_help(Shell *shell, const char *argument, GError **error) {
  const Command *only = *argument ? command_find(commands, argument, true) : NULL;
  if (*argument && !(only && only->usage))
    return !explain_gdb_command(argument, error) &&
           fail(error, "there is no help for \"%s\"; try `help`", argument);
  for (const Command *command = commands; command->name; command++)
    if (command->usage && (!only || only == command))
      g_string_append_printf(shell->out, "%-31s%s\n", command->usage, command->help);
  return true;
}

static bool dispatch(Shell *shell, const char *line, GError **error) {
  /* As in "p/x", "p*list" and "p$rax", no space need follow the name. */
  g_autofree char *name = g_strndup(line, strcspn(line, " \t/*$(&"));
  const char *argument = line + strlen(name) + strspn(line + strlen(name), " \t");
  const Command *command = command_find(commands, name, false);
  if (!command && shell_has_section(shell, name)) return run_section(shell, line, error);
  if (!command && is_runtime_command(name))
    return run_runtime_command(shell, name, argument, error);
  if (!command && explain_gdb_command(name, error)) return false;
  if (!command) command = command_find(commands, name, true);
  if (command) return command->run(shell, argument, error);
  if (is_any_of(name, "taas faas")) {
    g_autofree char *applied = g_strconcat("apply all -s ", argument, NULL);
    return (*name == 't' ? run_thread : run_frame)(shell, applied, error);
  }
  return fail(error, "there is no command or section \"%s\"; try `help`", *name ? name : line);
}

void shell_run(Shell *shell, const char *line) {
  g_autoptr(GError) error = NULL;
  if (dispatch(shell, line, &error)) return;
  shell->state.is_incomplete = true;
  g_autofree char *message = error ? text_escape(error->message) : NULL;
  if (message) g_string_append_printf(shell->mistakes, "coreinspect: %s\n", message);
}

static void add_word(GPtrArray *words, const char *word) {
  if (!g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
    g_ptr_array_add(words, text_escape(word));
}

static void add_names(GPtrArray *words, const Command *table) {
  for (; table->name; table++) add_word(words, table->name);
}

GPtrArray *shell_complete(Shell *shell, const char *line) {
  GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
  const char *rest = line;
  g_autofree char *first = take_word(&rest);
  const Command *command = command_find(commands, first, true);
  if (!strchr(line, ' ')) {
    const GPtrArray *sections = analysis_sections(shell->analysis);
    add_names(words, commands);
    add_word(words, "quit");
    FOR_EACH_POINTER (const ReportSection, section, sections) add_word(words, section->name);
  } else if (command && command->run == run_info && !strchr(rest, ' ')) {
    add_names(words, info_commands);
  } else if (command && command->run == run_thread) {
    const GArray *threads = analysis_threads(shell->analysis);
    add_word(words, "apply");
    add_word(words, "find");
    FOR_EACH_ELEMENT (const ListedThread, listed, threads)
      g_ptr_array_add(words, g_strdup_printf("%d", listed->thread->id));
  } else {
    g_autoptr(GPtrArray) names = focus_variable_names(shell->focus);
    FOR_EACH_POINTER (const char, name, names) add_word(words, name);
  }
  return words;
}
