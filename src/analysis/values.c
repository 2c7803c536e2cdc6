#include "coreinspect/analysis/values.h"

#include "coreinspect/base/error.h"
#include "coreinspect/expr/expr.h"
#include "coreinspect/value/dynamic.h"
#include "state.h"

/* Only the thread that took the signal can be diagnosed by itself. */
static const Cause *cause_if_known(Analysis *analysis) {
  return analysis->scope == ONE_THREAD && analysis->chosen ? NULL : analysis_cause(analysis);
}

bool analysis_focus(Analysis *analysis, int32_t id, const char *label, Focus *focus,
                    GError **error) {
  const Facts *facts = analysis_facts(analysis);
  const Cause *cause = id && label ? NULL : cause_if_known(analysis);
  /* A frame's number is one of the stack that a report shows first. */
  const LogicalThread *thread =
      cause && !label && !id ? cause->thread : &g_array_index(facts->threads, LogicalThread, 0);
  for (guint i = 0; id && thread->id != id;
       thread = &g_array_index(facts->threads, LogicalThread, i))
    if (++i == facts->threads->len)
      return fail(error, "there is no thread %d; `threads` lists them", id);
  FrameList list = thread->list;
  uint32_t index = 0;
  if (label && !thread_find_frame(thread, label, &index, error)) {
    const Core *core = analysis->process->core;
    if (core->size < core->expected_size) g_prefix_error(error, "the core is truncated, and ");
    return false;
  }
  if (!label && !list.stack) index = runtime_blame(&facts->classifier, list);
  if (!label && list.stack)
    index = frame_list_index_of(list, cause && cause->thread == thread
                                          ? cause->blamed
                                          : stack_blame(&facts->classifier, list.stack, 0));
  *focus = (Focus){thread, index};
  return true;
}

GPtrArray *focus_variable_names(Focus focus) {
  LogicalFrame frame = focus_frame(focus);
  const Runtime *runtime = frame.runtime;
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GArray) locals =
      runtime && runtime->language->locals
          ? runtime->language->locals(runtime->state, frame.record, &(FormatOptions){0})
          : NULL;
  for (guint i = 0; locals && i < locals->len; i++)
    g_ptr_array_add(names, g_strdup(g_array_index(locals, Local, i).name));
  FOR_EACH_VARIABLE (variable, frame.position.source->scope, VARIABLES_ALL)
    g_ptr_array_add(names, g_strdup(variable_name(variable)));
  return names;
}

/* The report names a runtime's frame too, and the user may mean one of its variables. */
static void suggest_frame(Analysis *analysis, const LogicalThread *thread, const char *name,
                          GString *message) {
  Focus other = {thread, runtime_blame(&analysis->facts.classifier, thread->list)};
  g_autoptr(GPtrArray) names = other.index == UINT32_MAX ? NULL : focus_variable_names(other);
  if (!names || !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) return;
  g_autofree char *label = frame_list_label(thread->list, other.index);
  g_autofree char *place = source_frame_text(focus_frame(other).position.source);
  g_string_printf(message, "there is no %s in this native frame; it is in frame %s, %s", name,
                  label, place);
}

Answer analysis_evaluate(Analysis *analysis, Focus focus, const char *expression) {
  g_auto(SearchScope) scope G_GNUC_UNUSED = search_everywhere(analysis->info);
  FormatOptions options = {.limits = LIMITS_FOR_PRINT};
  Inspector *inspector = analysis->facts.inspector;
  Answer answer = {.expression = g_strdup(expression)};
  Evaluation evaluation = {inspector, .format = &options, .suggests_names = true};
  evaluation_enter(&evaluation, focus_frame(focus));
  frameworks_lend(analysis->frameworks, &evaluation);
  SyntaxError mistake = {0};
  /* A runtime's variable may have a name that means something else in C, or nothing. */
  Value value;
  bool is_variable = evaluation_find_in_runtime(&evaluation, expression, &value);
  g_autoptr(Expr) expr = is_variable ? NULL : expr_parse(expression, &evaluation, &mistake);
  g_autofree char *message = mistake.message;
  if (!is_variable)
    value = expr ? expr_evaluate(expr, &evaluation)
                 : (Value){.absence = ABSENT_INVALID, .text = message, .column = mistake.column};
  GString *text = g_string_new(value.absence == ABSENT_INVALID ? value.text : NULL);
  if (value.absence == ABSENT_INVALID) suggest_frame(analysis, focus.thread, expression, text);
  answer.result = value_format(inspector, value, &options, text);
  answer.type = g_strdup(value_is_object(value) ? value_class_name(inspector, value)
                         : value.type           ? type_name(value.type)
                                                : NULL);
  answer.text = g_string_free(text, FALSE);
  /* A literal lives in the expression, which ends here. */
  answer.value =
      value.form == VALUE_TEXT ? value_from_text(inspector, value.text, value.size) : value;
  return answer;
}

void answer_clear(Answer *answer) {
  g_free(answer->expression);
  g_free(answer->type);
  g_free(answer->text);
}
