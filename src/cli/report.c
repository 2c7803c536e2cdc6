#include "commands.h"
#include "coreinspect/base/error.h"
#include "coreinspect/report/stored.h"
#include "output.h"

static ExitStatus deliver(const Options *options, Renderer render, const json_t *report,
                          bool is_complete, GError **error) {
  if (!output_deliver(options, render, report, error)) return EXIT_NO_RESULT;
  return is_complete ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

ExitStatus command_report(Session *session, GError **error) {
  const Options *options = session->options;
  if (options->style.only_what_is_displayed && !options->analysis.no_fold &&
      !options->analysis.locals) {
    reporter_destroy(session->reporter);
    analysis_make_brief(session->analysis);
    session->reporter = reporter_create(session->analysis, options->style);
  }
  session->result = reporter_report(session->reporter);
  return deliver(session->options, render_report, session->result,
                 analysis_is_complete(session->analysis), error);
}

ExitStatus command_modules(Session *session, GError **error) {
  session->result = reporter_modules(session->reporter);
  return deliver(session->options, render_modules, session->result,
                 analysis_is_complete(session->analysis), error);
}

ExitStatus command_print(Session *session, GError **error) {
  const Options *options = session->options;
  Analysis *analysis = session->analysis;
  int32_t tid = options->analysis.only_thread;
  session->analysis_options.shown = PRIVATE_ALL;
  analysis_limit_threads(analysis, tid || options->frame ? ONE_THREAD : THREADS_FOR_CAUSE);
  Focus focus;
  if (!analysis_focus(analysis, tid, options->frame, &focus, error)) return EXIT_NO_RESULT;
  g_autoptr(GArray) answers = g_array_new(FALSE, FALSE, sizeof(Answer));
  g_array_set_clear_func(answers, (GDestroyNotify)answer_clear);
  bool is_complete = !inspector_process(analysis_inspector(analysis))->core->is_unchecked;
  bool has_result = false;
  g_auto(Notebook) notebook = notebook_create();
  for (char **expression = options->expressions; *expression; expression++) {
    Answer answer = analysis_evaluate(analysis, focus, &notebook, ANSWER_TEXT, *expression);
    g_array_append_val(notebook.history, answer.value);
    is_complete &= !answer.result.is_incomplete;
    has_result |= answer.value.absence != ABSENT_INVALID;
    g_array_append_val(answers, answer);
  }
  session->result =
      reporter_values(session->reporter, focus, &g_array_index(answers, Answer, 0), answers->len);
  g_autoptr(GString) mistakes = g_string_new(NULL);
  if (!is_complete) render_mistakes(mistakes, session->result);
  fputs(mistakes->str, stderr);
  if (!has_result && options->render.format != FORMAT_JSON) return EXIT_NO_RESULT;
  /* A script gets one value to a line. */
  Renderer render =
      output_render_options(options).terminal_width ? render_fitted_values : render_values;
  ExitStatus status = deliver(options, render, session->result, is_complete, error);
  return has_result ? status : EXIT_NO_RESULT;
}

ExitStatus command_render(const Options *options, GError **error) {
  if (!options->operands || options->operands[1])
    return fail_usage(error, "name one stored report");
  g_autoptr(json_t) report = stored_report_load(options->operands[0], error);
  if (!report) return EXIT_NO_RESULT;
  stored_report_withhold(report, options->analysis.shown);
  if (options->analysis.no_fold && json_object_get(report, "folded"))
    json_object_set_new(report, "folded", json_false());
  return deliver(options, json_object_get(report, "groups") ? render_batch : render_report, report,
                 stored_report_is_complete(report), error);
}
