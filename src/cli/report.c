#include "commands.h"
#include "coreinspect/base/error.h"
#include "coreinspect/report/stored.h"
#include "output.h"

static ExitStatus deliver(const Options *options, Renderer render, const json_t *report,
                          GError **error) {
  if (!output_deliver(options, render, report, error)) return EXIT_NO_RESULT;
  return report_is_complete(report) ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

ExitStatus command_report(Session *session, GError **error) {
  if (!reporter_unwind(session->reporter, UNWIND_ALL, error)) return EXIT_NO_RESULT;
  session->result = reporter_report(session->reporter);
  return deliver(session->options, render_report, session->result, error);
}

ExitStatus command_modules(Session *session, GError **error) {
  session->result = reporter_modules(session->reporter);
  return deliver(session->options, render_modules, session->result, error);
}

ExitStatus command_print(Session *session, GError **error) {
  const Options *options = session->options;
  int64_t frame = options->frame;
  int32_t tid = options->report.only_thread;
  session->report_options.shown = PRIVATE_ALL;
  if (!reporter_unwind(session->reporter, UNWIND_ONE, error) ||
      !reporter_check_frame(session->reporter, tid, &frame, error))
    return EXIT_NO_RESULT;
  const json_t *report = session->result =
      reporter_values(session->reporter, tid, frame, options->expressions);
  const json_t *values = json_object_get(report, "values");
  bool is_complete = true;
  bool has_result = false;
  for (size_t i = 0; i < json_array_size(values); i++) {
    is_complete &= json_is_true(json_object_get(json_array_get(values, i), "complete"));
    has_result |= !json_object_get(json_array_get(values, i), "error");
  }
  g_autoptr(GString) mistakes = g_string_new(NULL);
  is_complete &= !session->process->core->is_unchecked;
  if (!is_complete) render_mistakes(mistakes, report);
  fputs(mistakes->str, stderr);
  if (!has_result && options->render.format != FORMAT_JSON) return EXIT_NO_RESULT;
  if (deliver(options, render_values, report, error) == EXIT_NO_RESULT || !has_result)
    return EXIT_NO_RESULT;
  return is_complete ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

ExitStatus command_render(const Options *options, GError **error) {
  if (!options->operands || options->operands[1])
    return fail_usage(error, "name one stored report");
  g_autoptr(json_t) report = stored_report_load(options->operands[0], error);
  if (!report) return EXIT_NO_RESULT;
  stored_report_withhold(report, options->report.shown);
  return deliver(options, json_object_get(report, "groups") ? render_batch : render_report, report,
                 error);
}
