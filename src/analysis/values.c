#include "coreinspect/analysis/values.h"

#include "coreinspect/base/error.h"
#include "coreinspect/expr/expr.h"
#include "coreinspect/value/dynamic.h"
#include "coreinspect/value/naming.h"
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

bool analysis_numbers_threads(Analysis *analysis) {
  guint count = analysis->process->core->threads->len;
  const GArray *threads = analysis_facts(analysis)->threads;
  FOR_EACH_ELEMENT (const LogicalThread, thread, threads)
    if (thread->id > 0 && (guint)thread->id <= count &&
        (thread->kind || thread->list.stack->thread->number != (guint)thread->id))
      return false;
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

/* Returns the length of a format such as "/x" at the start, or of as much as is right of it. */
static size_t read_format(const char *text, FormatOptions *options, bool *is_wrong) {
  size_t length = *text == '/';
  for (; length && text[length] && strchr("xzotducafsr", text[length]); length++) {
    if (text[length] == 'r')
      options->is_raw = true;
    else
      options->letter = text[length] == 's' ? '\0' : text[length];
  }
  *is_wrong = length == 1 || (length && g_ascii_isalnum(text[length]));
  return length;
}

typedef enum { PARSED_VALUE, PARSED_CAST, PARSED_TYPE } Parsed;

static Value evaluate_text(const Evaluation *evaluation, Notebook *notebook, AnswerKind kind,
                           const char *text, Parsed *parsed) {
  /* A runtime's variable may have a name that means something else in C, or nothing. */
  Value value;
  if (evaluation_find_in_runtime(evaluation, text + strspn(text, " "), &value)) return value;
  SyntaxError mistake = {0};
  Expr *expr = kind == ANSWER_TYPE ? expr_parse_type(text, evaluation) : NULL;
  if (expr) *parsed = PARSED_TYPE;
  if (!expr) expr = expr_parse(text, evaluation, &mistake);
  g_autofree char *message = mistake.message;
  if (expr && expr_is_cast(expr)) *parsed = PARSED_CAST;
  if (expr) g_ptr_array_add(notebook->expressions, expr);
  if (expr) return expr_evaluate(expr, evaluation);
  value = value_invalid(evaluation->inspector, "%s", message);
  value.column = mistake.column;
  return value;
}

Answer analysis_evaluate(Analysis *analysis, Focus focus, Notebook *notebook, AnswerKind kind,
                         const char *expression) {
  g_auto(SearchScope) scope G_GNUC_UNUSED = search_everywhere(analysis->info);
  FormatOptions plain = {.limits = notebook->format.limits};
  FormatOptions options = notebook->format;
  Inspector *inspector = analysis->facts.inspector;
  Evaluation evaluation = {inspector, .history = notebook->history, .format = &plain,
                           .suggests_names = true};
  evaluation_enter(&evaluation, focus_frame(focus));
  frameworks_lend(analysis->frameworks, &evaluation);
  evaluation.bindings = notebook_bindings(notebook, evaluation.bindings);
  bool is_wrong = false;
  Parsed parsed = PARSED_VALUE;
  size_t start = kind == ANSWER_TEXT ? read_format(expression, &options, &is_wrong) : 0;
  Value value = is_wrong ? value_invalid(inspector,
                                         "a format is one of x z o t d u c a f s r; counts, sizes "
                                         "and i are for the shell's x")
                         : evaluate_text(&evaluation, notebook, kind, expression + start, &parsed);
  if (value.absence == ABSENT_INVALID) value.column = MAX(value.column, 1) + start;
  options.keeps_static_type |= parsed == PARSED_CAST;
  if (parsed == PARSED_TYPE && !value.absence) value.type = type_behind_name(value.type);
  Answer answer = {g_strdup(expression), value,
                   .result = {value.absence, value.absence != PRESENT}};
  GString *text = g_string_new(value.absence == ABSENT_INVALID ? value.text : NULL);
  if (value.absence == ABSENT_INVALID) suggest_frame(analysis, focus.thread, expression, text);
  if (kind == ANSWER_TEXT) answer.result = value_format(inspector, value, &options, text);
  answer.type = g_strdup(value_is_object(value) ? value_class_name(inspector, value)
                         : value.type           ? type_name(value.type)
                                                : NULL);
  answer.text = g_string_free(text, FALSE);
  return answer;
}

Absence analysis_locate(Analysis *analysis, Value value, uint64_t *address) {
  Inspector *inspector = analysis->facts.inspector;
  value = value_referent(inspector, value);
  *address = value.address;
  if (value.absence || value_is_object(value)) return value.absence;
  /* A variable without debug info may be a pointer or an array, but a function is its address. */
  Symbol symbol;
  if (!value.type && value.form == VALUE_IN_MEMORY &&
      address_find_symbol(inspector, value.address, &symbol) && symbol.kind == SYMBOL_CODE)
    return PRESENT;
  Absence absence = value_integer(inspector, value, address);
  if (absence == ABSENT_INVALID && value.type && type_kind(value.type) != TYPE_FLOAT)
    absence = (*address = analysis_address_of(analysis, value)) ? PRESENT : ABSENT_INVALID;
  *address &= UINT64_MAX >> (64 - 8 * analysis->process->word_size);
  return absence;
}

void answer_clear(Answer *answer) {
  g_free(answer->expression);
  g_free(answer->type);
  g_free(answer->text);
}
