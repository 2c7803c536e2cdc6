/* The topics of `info`. */
#include "coreinspect/value/dynamic.h"
#include "coreinspect/value/machine.h"
#include "shell_commands.h"

static bool show_registers(Shell *shell, const char *names, RegisterGroup first, RegisterGroup last,
                           GError **error) {
  Inspector *inspector = analysis_inspector(shell->analysis);
  const GArray *all = inspector_registers(inspector);
  g_autoptr(GPtrArray) chosen = g_ptr_array_new();
  if (!*names)
    FOR_EACH_ELEMENT (NamedRegister, named, all)
      if (named->group >= first && named->group <= last) g_ptr_array_add(chosen, named);
  while (*names) {
    g_autofree char *name = take_word(&names);
    const NamedRegister *named = inspector_find_register(inspector, name + (*name == '$'));
    if (!named)
      return fail(error, "%s has no register %s", inspector_process(inspector)->arch->name, name);
    shell->state.is_incomplete |=
        value_of_register(inspector, focus_frame(shell->focus).position, named).absence != PRESENT;
    g_ptr_array_add(chosen, (void *)named);
  }
  return shell_show_table(shell, reporter_register_table(shell->reporter, shell->focus, chosen));
}

static bool run_float_registers(Shell *shell, const char *argument, GError **error) {
  return show_registers(shell, argument, GROUP_FLOAT, GROUP_FLOAT, error);
}

static bool run_all_registers(Shell *shell, const char *argument, GError **error) {
  return show_registers(shell, argument, GROUP_GENERAL, GROUP_FLOAT, error);
}

bool run_registers(Shell *shell, const char *argument, GError **error) {
  if (is_any_of(argument, "float vector sse")) return run_float_registers(shell, "", error);
  if (is_any_of(argument, "all")) return run_all_registers(shell, "", error);
  return show_registers(shell, is_any_of(argument, "general") ? "" : argument, GROUP_GENERAL,
                        GROUP_GENERAL, error);
}

static bool run_info_frame(Shell *shell, const char *argument, GError **error) {
  Focus before = shell->focus;
  bool is_found = run_frame(shell, argument, error);
  if (is_found) shell_show_table(shell, reporter_frame_table(shell->reporter, shell->focus));
  shell->focus = before;
  return is_found;
}

static bool run_symbol(Shell *shell, const char *argument, GError **error) {
  uint64_t address = 0;
  return (*argument || fail(error, "write info symbol ADDRESS")) &&
         shell_evaluate_address(shell, argument, &address, error) &&
         shell_show_table(shell, reporter_symbol(shell->reporter, address));
}

static bool run_line(Shell *shell, const char *argument, GError **error) {
  const Frame *frame = focus_frame(shell->focus).position.frame;
  uint64_t address = frame ? frame->site->address : 0;
  const char *colon = strrchr(argument, ':');
  if (g_ascii_isdigit(*argument) || (colon && g_ascii_isdigit(colon[1])))
    return fail(error, "write info line *ADDRESS, or info line FUNCTION");
  return (!*argument ||
          shell_evaluate_address(shell, argument + (*argument == '*'), &address, error)) &&
         shell_show_table(shell, reporter_line(shell->reporter, address));
}

static bool run_libraries(Shell *shell, const char *argument, GError **error) {
  GRegex *pattern = inspector_pattern(analysis_inspector(shell->analysis), argument, error);
  return pattern && shell_show_table(shell, reporter_library_table(shell->reporter, pattern));
}

static bool show_symbols(Shell *shell, const char *argument, bool wants_code, GError **error) {
  GRegex *pattern = inspector_pattern(analysis_inspector(shell->analysis), argument, error);
  return pattern &&
         shell_show_table(shell, reporter_symbol_table(shell->reporter, pattern, wants_code,
                                                       &shell->state.is_incomplete));
}

static bool run_functions(Shell *shell, const char *argument, GError **error) {
  return show_symbols(shell, argument, true, error);
}

static bool run_variables(Shell *shell, const char *argument, GError **error) {
  return show_symbols(shell, argument, false, error);
}

static bool run_address(Shell *shell, const char *argument, GError **error) {
  g_autofree char *expression = g_strconcat("/a &", argument, NULL);
  return *argument ? run_output(shell, expression, error) : fail(error, "write info address NAME");
}

static bool run_process(Shell *shell, const char *argument, GError **error) {
  if (!*argument || !g_str_has_prefix("mappings", argument))
    return fail(error, "write info proc mappings; `report` has the rest");
  return shell_show_table(shell, reporter_mapping_table(shell->reporter));
}

static bool run_source(Shell *shell, const char *argument, GError **error) {
  const SourceFrame *source = focus_frame(shell->focus).position.source;
  return expect_nothing(argument, error) &&
         shell_show_table(shell, reporter_source_facts(shell->reporter, source));
}

static bool run_auxv(Shell *shell, const char *argument, GError **error) {
  return expect_nothing(argument, error) &&
         shell_show_table(shell, reporter_auxv_table(shell->reporter));
}

static bool run_vtable(Shell *shell, const char *argument, GError **error) {
  uint64_t object = 0;
  if (!*argument) return fail(error, "write info vtbl OBJECT");
  if (!shell_evaluate_address(shell, argument, &object, error)) return false;
  DynamicClass class;
  Absence absence = dynamic_class_at(analysis_inspector(shell->analysis), object, &class);
  if (absence == ABSENT_CORRUPT) return fail(error, "%s does not start with a vtable", argument);
  return absence ? fail_for_absence(argument, absence, error)
                 : shell_show_table(shell, reporter_vtable(shell->reporter, object, class.name));
}

const Command info_commands[] = {
    {"locals", "lo", "locals", "the frame's local variables", run_info_locals},
    {"args", "ar", "args", "its arguments", run_info_arguments},
    {"registers", "r", "registers [NAME...]", "its general registers, or those named",
     run_registers},
    {"all-registers", "", "all-registers", "also its floating-point and vector registers",
     run_all_registers},
    {"float", "vector", "float", "only those", run_float_registers},
    {"frame", "f", "frame [N]", "its addresses, and how it was found", run_info_frame},
    {"stack", "s", NULL, NULL, run_backtrace},
    {"threads", "", "threads [IDS]", "the threads, and what each waits for", run_threads},
    {"symbol", "", "symbol ADDRESS", "the function or variable at an address", run_symbol},
    {"address", "", "address NAME", "the address of a function or variable", run_address},
    {"functions", "", "functions [REGEX]", "the functions whose names match", run_functions},
    {"variables", "", "variables [REGEX]", "the global and static variables whose names match",
     run_variables},
    {"line", "", "line *ADDRESS", "the source line of an address", run_line},
    {"source", "", "source", "the frame's source file, and its compiler", run_source},
    {"vtbl", "", "vtbl OBJECT", "an object's virtual functions", run_vtable},
    {"auxv", "", "auxv", "what the kernel told the program as it started", run_auxv},
    {"sharedlibrary", "dll", "sharedlibrary [REGEX]", "the libraries, and their debug info",
     run_libraries},
    {"proc", "", "proc mappings", "the address space, and how much of it is in the core",
     run_process},
    {0},
};

bool run_info(Shell *shell, const char *argument, GError **error) {
  g_autofree char *topic = take_word(&argument);
  const Command *command = command_find(info_commands, topic, true);
  if (command) return command->run(shell, argument, error);
  if (is_any_of(topic, "b br break breakpoints watchpoints display"))
    return fail(error, "`info %s` needs a live process, and a core can only be read", topic);
  if (*topic) return fail(error, "there is no `info %s`; `info` lists the topics", topic);
  for (command = info_commands; command->name; command++)
    if (command->usage)
      g_string_append_printf(shell->out, "info %-26s%s\n", command->usage, command->help);
  return true;
}
