#include "coreinspect/analysis/outlines.h"
#include "reporter.h"

Reporter *reporter_create(Analysis *analysis, ReportStyle style) {
  Reporter reporter = {
      .analysis = analysis,
      .options = analysis_options(analysis),
      .style = style,
      .inspector = analysis_inspector(analysis),
      .process = inspector_process(analysis_inspector(analysis)),
      .scratch = g_string_new(NULL),
      .names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref),
  };
  return g_memdup2(&reporter, sizeof reporter);
}

void reporter_destroy(Reporter *reporter) {
  g_string_free(reporter->scratch, TRUE);
  g_clear_pointer(&reporter->variables, g_hash_table_unref);
  g_hash_table_unref(reporter->names);
  g_clear_pointer(&reporter->masker, masker_destroy);
  g_free(reporter);
}

json_t *build_warning(Reporter *reporter, const char *code, const char *message) {
  return json_pack("{ss so}", "code", code, "message", reporter_text(reporter, message));
}

json_t *build_warnings(Reporter *reporter) {
  g_autoptr(GArray) warnings = analysis_warnings(reporter->analysis);
  json_t *entries = json_array();
  FOR_EACH_ELEMENT (const Warning, warning, warnings)
    json_array_append_new(entries,
                          build_warning(reporter, warning_code(warning->kind), warning->message));
  return entries;
}

static json_t *start_report(Reporter *reporter, bool has_cause) {
  json_t *report =
      json_pack("{si so}", "format", REPORT_FORMAT, "process", build_process(reporter));
  if (!has_cause) return report;
  put(report, "crash", build_crash(reporter));
  const Signature *signature = analysis_signature(reporter->analysis);
  put(report, "signature",
      json_pack("{ss so}", "id", signature->id, "frames",
                reporter_texts(reporter, signature->frames->pdata, signature->frames->len)));
  return report;
}

json_t *reporter_cause(Reporter *reporter) {
  return reporter_finish(reporter, start_report(reporter, true));
}

json_t *reporter_report(Reporter *reporter) {
  static const char *const styles[] = {"carets", "plain", "brackets", "section"};
  /* Warnings come in the order in which things are read, and a brief analysis has read these. */
  analysis_outlines(reporter->analysis);
  json_t *report = start_report(reporter, true);
  put(report, "folded", json_boolean(!reporter->options->no_fold));
  put(report, "source_style", json_string(styles[reporter->style.source]));
  put_threads(reporter, report);
  put(report, "sections", build_sections(reporter));
  put(report, "modules", build_modules(reporter, true));
  put(report, "warnings", build_warnings(reporter));
  put_hidden(report, reporter->options->shown);
  return reporter_finish(reporter, report);
}

json_t *reporter_modules(Reporter *reporter) {
  json_t *report = start_report(reporter, false);
  put(report, "modules", build_modules(reporter, false));
  put(report, "warnings", build_warnings(reporter));
  return reporter_finish(reporter, report);
}
