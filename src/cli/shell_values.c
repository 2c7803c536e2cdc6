/* The commands that take an expression, or show a frame's variables. */
#include "coreinspect/base/text.h"
#include "shell_commands.h"

static FormatOptions choose_format(const Shell *shell, FormatLimits limits) {
  const PrintSettings *print = &shell->state.print;
  if (print->elements) limits.elements = print->elements;
  return (FormatOptions){limits, .is_hexadecimal = print->is_hexadecimal,
                         .keeps_static_type = print->keeps_static_type,
                         .names_addresses = !print->omits_symbols,
                         .shows_statics = !print->omits_statics};
}

bool shell_evaluate(Shell *shell, AnswerKind kind, const char *expression, Answer *answer) {
  shell->notebook.format = choose_format(shell, LIMITS_FOR_PRINT);
  *answer = analysis_evaluate(shell->analysis, shell->focus, &shell->notebook, kind, expression);
  if (answer->value.absence != ABSENT_INVALID) return true;
  g_autoptr(json_t) result = reporter_values(shell->reporter, shell->focus, answer, 1);
  json_object_del(result, "warnings");
  render_mistakes(shell->mistakes, result);
  return false;
}

bool shell_evaluate_address(Shell *shell, const char *expression, uint64_t *address,
                            GError **error) {
  g_auto(Answer) answer;
  if (!shell_evaluate(shell, ANSWER_VALUE, expression, &answer)) return false;
  Absence absence = analysis_locate(shell->analysis, answer.value, address);
  if (absence == ABSENT_INVALID)
    return fail(error, "%s is no address, and is not in memory", expression);
  return !absence || fail_for_absence(expression, absence, error);
}

static bool show_value(Shell *shell, const char *argument, bool is_kept) {
  /* With a format or nothing at all, it is the last value again. */
  bool is_bare =
      !*argument || (*argument == '/' && !argument[1 + strspn(argument + 1, G_CSET_a_2_z)]);
  g_autofree char *expression = g_strconcat(argument, is_bare ? " $" : "", NULL);
  g_auto(Answer) answer;
  if (!shell_evaluate(shell, ANSWER_TEXT, expression, &answer)) return false;
  shell->state.is_incomplete |= answer.result.is_incomplete;
  if (is_kept)
    shell->state.value_count = g_array_append_val(shell->notebook.history, answer.value)->len;
  g_autofree char *name =
      is_kept && shell->is_interactive ? g_strdup_printf("$%u", shell->state.value_count) : NULL;
  g_autoptr(json_t) entry = reporter_answer(shell->reporter, &answer);
  render_variable(shell->out, name, entry, shell->state.print.layout, shell->render);
  return true;
}

bool run_print(Shell *shell, const char *argument, GError **error) {
  PrintSettings before = shell->state.print;
  bool is_shown = take_print_options(shell, &argument, error) && show_value(shell, argument, true);
  shell->state.print = before;
  return is_shown;
}

bool run_output(Shell *shell, const char *argument, GError **error G_GNUC_UNUSED) {
  return show_value(shell, argument, false);
}

/* A core never runs on, so the value is shown once. */
bool run_display(Shell *shell, const char *argument, GError **error) {
  if (!*argument) return fail(error, "write display EXPR");
  size_t start = shell->out->len;
  bool is_memory = *argument == '/' && strchr("is", argument[strcspn(argument, " \t") - 1]);
  g_autofree char *shown = text_escape(argument);
  g_string_append_printf(
      shell->out, is_memory ? "%u: x%s\n" : "%u: %s = ", shell->state.display_count + 1, shown);
  bool is_shown = (is_memory ? run_examine : run_output)(shell, argument, error);
  if (!is_shown) g_string_truncate(shell->out, start);
  shell->state.display_count += is_shown;
  return is_shown;
}

/* Of a type or an expression. */
static bool find_type(Shell *shell, const char *argument, Answer *answer, GError **error) {
  if (!shell_evaluate(shell, ANSWER_TYPE, *argument ? argument : "$", answer)) return false;
  if (answer->type) return true;
  if (answer->value.form == VALUE_TEXT || answer->value.form == VALUE_LIST)
    return fail(error, "%s is made by the expression, and has no type", argument);
  g_autofree char *subject = g_strconcat("the type of ", argument, NULL);
  return fail_for_absence(
      subject, answer->value.absence ? answer->value.absence : ABSENT_NO_DEBUG_INFO, error);
}

static bool show_type_name(Shell *shell, const Answer *answer) {
  g_autofree char *name = text_escape(answer->type);
  g_string_append_printf(shell->out, "type = %s\n", name);
  return true;
}

bool run_whatis(Shell *shell, const char *argument, GError **error) {
  g_auto(Answer) answer;
  return find_type(shell, argument, &answer, error) && show_type_name(shell, &answer);
}

bool run_ptype(Shell *shell, const char *argument, GError **error) {
  g_autofree char *flags = *argument == '/' ? take_word(&argument) : g_strdup("/");
  if (strcmp(flags, "/") != 0 && strcmp(flags, "/o") != 0)
    return fail(error, "write ptype or ptype/o");
  g_auto(Answer) answer;
  if (!find_type(shell, argument, &answer, error)) return false;
  if (!answer.value.type) return show_type_name(shell, &answer);
  return shell_show_table(shell, reporter_type(shell->reporter, answer.value.type, flags[1],
                                               &shell->state.is_incomplete));
}

static bool show_variables(Shell *shell, VariableSet set, const char *none) {
  FormatOptions format = choose_format(shell, (FormatLimits){8, 200, 2000, 200});
  g_autoptr(json_t) variables = reporter_variables(shell->reporter, shell->focus, set, format);
  if (!json_array_size(variables))
    g_string_append(shell->out, variables ? none : "This frame has no debug info.\n");
  render_variable_list(shell->out, variables, shell->state.print.layout, shell->render);
  return true;
}

bool run_locals(Shell *shell, const char *argument, GError **error) {
  return expect_nothing(argument, error) &&
         show_variables(shell, VARIABLES_ALL, "No arguments or locals.\n");
}

bool run_info_locals(Shell *shell, const char *argument, GError **error) {
  return expect_nothing(argument, error) && show_variables(shell, VARIABLES_LOCALS, "No locals.\n");
}

bool run_info_arguments(Shell *shell, const char *argument, GError **error) {
  if (focus_frame(shell->focus).runtime)
    return fail(error, "this frame's arguments are among its `info locals`");
  return expect_nothing(argument, error) &&
         show_variables(shell, VARIABLES_ARGUMENTS, "No arguments.\n");
}

bool run_holders(Shell *shell, const char *argument, GError **error) {
  if (!*argument) return fail(error, "write holders EXPR");
  g_auto(Answer) answer;
  if (!shell_evaluate(shell, ANSWER_TEXT, argument, &answer)) return false;
  if (value_is_object(answer.value))
    return fail(error, "holders takes the value of a C expression");
  bool is_complete = false;
  g_autoptr(GArray) holders = analysis_find_holders(shell->analysis, answer.value, &is_complete);
  g_autoptr(json_t) result = reporter_holders(shell->reporter, holders, is_complete);
  render_holders(shell->out, result, shell->render);
  shell->state.is_incomplete |= !is_complete || answer.result.is_incomplete;
  return true;
}

bool run_heap(Shell *shell, const char *argument, GError **error) {
  HeapQuestion question = {.wants_leaks = strcmp(argument, "leaks") == 0};
  question.has_address = *argument && !question.wants_leaks;
  if (question.has_address) {
    g_auto(Answer) answer;
    if (!shell_evaluate(shell, ANSWER_TEXT, argument, &answer)) return false;
    question.address = analysis_address_of(shell->analysis, answer.value);
    if (!question.address) return fail(error, "%s has no address: it is %s", argument, answer.text);
  }
  bool is_exact = false;
  g_autoptr(json_t) result = reporter_heap(shell->reporter, question, &is_exact);
  render_heap(shell->out, result, shell->render);
  shell->state.is_incomplete |= !is_exact;
  return true;
}
