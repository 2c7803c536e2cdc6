/* `set`, and what to tell those who type a command that only gdb has. */
#include "coreinspect/value/machine.h"
#include "shell_commands.h"

#define NEEDS_PROCESS "needs a live process, and a core can only be read"

static const struct {
  const char *names, *answer;
} elsewhere[] = {
    {"run r start starti continue c cont fg step s next n stepi si nexti ni finish fin until u "
     "advance "
     "jump return break b br bre brea tbreak tb hbreak rbreak watch rwatch awatch catch condition "
     "commands delete d "
     "clear enable disable dis ignore undisplay kill k signal interrupt attach detach "
     "record "
     "reverse-continue rc reverse-step reverse-next checkpoint restore gcore generate-core-file",
     NEEDS_PROCESS},
    {"directory dir substitute-path", "is not here; start the shell with --source-dir DIR"},
    {"sysroot solib-absolute-prefix", "is not here; start the shell with --sysroot DIR"},
    {"solib-search-path debug-file-directory symbol-file add-symbol-file",
     "is not here; start the shell with --debug-dir DIR"},
    {"file exec-file core core-file target",
     "is not here; start another shell with `coreinspect shell EXE CORE`"},
    {"source define while if", "is not here; pipe commands into the shell"},
    {"logging", "is not here; pipe the shell's output into tee"},
};

bool explain_gdb_command(const char *name, GError **error) {
  for (size_t i = 0; i < G_N_ELEMENTS(elsewhere); i++)
    if (is_any_of(name, elsewhere[i].names))
      return !fail(error, "`%s` %s", name, elsewhere[i].answer);
  return false;
}

static bool set_variable(Shell *shell, const char *assignment, GError **error) {
  size_t length = *assignment == '$' ? word_length(assignment + 1) : 0;
  g_autofree char *name = g_strndup(assignment + !!length, length);
  const char *rest = assignment + !!length + length;
  rest += strspn(rest, " \t");
  if (!length || g_ascii_isdigit(*name) || *rest != '=' || strcmp(name, "_siginfo") == 0 ||
      inspector_find_register(analysis_inspector(shell->analysis), name))
    return fail(error,
                "changing a value " NEEDS_PROCESS "; `set $name = EXPR` keeps one of your own");
  g_auto(Answer) answer;
  if (!shell_evaluate(shell, ANSWER_VALUE, rest + 1, &answer)) return false;
  notebook_set(&shell->notebook, name, answer.value);
  return true;
}

static bool set_count(const char *text, unsigned most, unsigned *count, GError **error) {
  guint64 number = 0;
  if (strcmp(text, "unlimited") != 0 &&
      !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &number, NULL))
    return fail(error, "give a number, or \"unlimited\"");
  *count = number ? MIN(number, most) : most;
  return true;
}

static bool set_printing(Shell *shell, const char *argument, GError **error) {
  g_autofree char *name = take_word(&argument);
  if (is_any_of(name, "el ele elem elements"))
    return set_count(argument, LIMITS_FOR_PRINT.parts, &shell->state.print.elements, error);
  if (is_any_of(name, "pr pre pret pretty"))
    shell->state.print.layout = is_any_of(argument, "off 0 no") ? VALUES_ON_ONE_LINE : VALUES_OPEN;
  if (is_any_of(name, "o ob obj object"))
    shell->state.print.keeps_static_type = is_any_of(argument, "off 0 no");
  if (is_any_of(name, "symbol")) shell->state.print.omits_symbols = is_any_of(argument, "off 0 no");
  if (is_any_of(name, "static static-members"))
    shell->state.print.omits_statics = is_any_of(argument, "off 0 no");
  return *name || fail(error, "write set print pretty, or set print elements N");
}

bool take_print_options(Shell *shell, const char **argument, GError **error) {
  const char *end = **argument == '-' ? strstr(*argument, "-- ") : NULL;
  if (!end) return true;
  g_autofree char *text = g_strndup(*argument, end - *argument);
  g_auto(GStrv) options = g_regex_split_simple("(?:^| )-", text, 0, 0);
  *argument = end + strlen("--") + strspn(end + strlen("--"), " ");
  for (char **option = options; *option; option++)
    if (*g_strstrip(*option) && !set_printing(shell, *option, error)) return false;
  return true;
}

bool run_set(Shell *shell, const char *argument, GError **error) {
  const char *rest = argument;
  g_autofree char *name = take_word(&rest);
  if (is_any_of(name, "var variable")) return set_variable(shell, rest, error);
  if (is_any_of(name, "p pr print") && *rest != '=') return set_printing(shell, rest, error);
  if (strchr(argument, '=')) return set_variable(shell, argument, error);
  if (is_any_of(name, "listsize")) return set_count(rest, 5000, &shell->state.list_size, error);
  if (is_any_of(name, "output-radix")) {
    if (!is_any_of(rest, "10 16")) return fail(error, "the radix may be 10 or 16");
    shell->state.print.is_hexadecimal = is_any_of(rest, "16");
    return true;
  }
  if (is_any_of(name, "lang language"))
    return is_any_of(rest, "auto local c c++") ||
           fail(error, "expressions are C, whatever the program's language");
  if (is_any_of(name, "disassembly-flavor"))
    return is_any_of(rest, "att") || fail(error, "x86 is shown in AT&T's syntax only");
  /* These change no value, and scripts for gdb start with them. */
  if (is_any_of(
          name,
          "pagination pagin pag confirm height width verbose editing history style backtrace "
          "auto-load max-value-size charset prompt trace-commands filename-display debuginfod"))
    return true;
  return !explain_gdb_command(name, error) &&
         fail(error, "there is no setting \"%s\"; see `help set`", name);
}
