#include "commands.h"
#include "output.h"

ExitStatus command_report(const Options *options, GError **error) {
  g_autoptr(Process) process = process_open(options->core_path, &options->search, error);
  if (!process) return EXIT_NO_RESULT;
  g_autoptr(DebugInfo) info = debug_info_create(process);
  g_autoptr(json_t) report = report_build(info, &options->report, error);
  if (!report) return EXIT_NO_RESULT;
  g_autoptr(GString) text = g_string_new(NULL);
  render_report(text, report, &options->render);
  if (!output_write(options, options->output, text, error)) return EXIT_NO_RESULT;
  return report_is_complete(report) ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

ExitStatus command_modules(const Options *options, GError **error) {
  g_autoptr(Process) process = process_open(options->core_path, &options->search, error);
  if (!process) return EXIT_NO_RESULT;
  g_autoptr(DebugInfo) info = debug_info_create(process);
  g_autoptr(json_t) report = report_build_modules(info, &options->report);
  g_autoptr(GString) text = g_string_new(NULL);
  render_modules(text, report, &options->render);
  if (!output_write(options, options->output, text, error)) return EXIT_NO_RESULT;
  return report_is_complete(report) ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}

ExitStatus command_print(const Options *options, GError **error) {
  g_autoptr(Process) process = process_open(options->core_path, &options->search, error);
  if (!process) return EXIT_NO_RESULT;
  g_autoptr(DebugInfo) info = debug_info_create(process);
  g_autoptr(json_t) report =
      report_build_values(info, &options->report, options->frame, options->expressions, error);
  if (!report) return EXIT_NO_RESULT;
  const json_t *values = json_object_get(report, "values");
  size_t complete = 0;
  size_t mistaken = 0;
  for (size_t i = 0; i < json_array_size(values); i++) {
    complete += json_is_true(json_object_get(json_array_get(values, i), "complete"));
    mistaken += json_object_get(json_array_get(values, i), "error") != NULL;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  if (complete < json_array_size(values)) render_mistakes(text, report);
  fputs(text->str, stderr);
  bool has_result = mistaken < json_array_size(values);
  render_values(g_string_truncate(text, 0), report, &options->render);
  if ((has_result || options->render.format == FORMAT_JSON) &&
      !output_write(options, options->output, text, error))
    return EXIT_NO_RESULT;
  return !has_result                          ? EXIT_NO_RESULT
         : complete < json_array_size(values) ? EXIT_INCOMPLETE
                                              : EXIT_COMPLETE;
}
