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
