#include "builder.h"

static Builder builder_create(DebugInfo *info, const ReportOptions *options) {
  const Process *process = debug_info_process(info);
  return (Builder){
      .info = info,
      .process = process,
      .options = options,
      .places = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_delete),
      .is_on_stack = g_new0(bool, process->modules->len + 1),
      .warnings = json_array(),
  };
}

static void builder_clear(Builder *builder) {
  g_clear_pointer(&builder->stacks, g_ptr_array_unref);
  g_hash_table_unref(builder->places);
  g_free(builder->is_on_stack);
  json_decref(builder->warnings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)

static json_t *start_report(Builder *builder) {
  return json_pack("{si so}", "format", REPORT_FORMAT, "process", build_process(builder));
}

json_t *report_build(DebugInfo *info, const ReportOptions *options, GError **error) {
  g_auto(Builder) builder = builder_create(info, options);
  if (options->only_thread &&
      core_find_thread(builder.process->core, options->only_thread, error) < 0)
    return NULL;
  builder.stacks = stacks_unwind(info, options->jobs);
  json_t *report = start_report(&builder);
  put(report, "crash", build_crash(&builder));
  put(report, "folded", json_boolean(!options->no_fold));
  put(report, "threads", build_threads(&builder));
  put(report, "modules", build_modules(&builder));
  warn_about_inputs(&builder);
  put(report, "warnings", json_incref(builder.warnings));
  put(report, "hidden", build_hidden(&builder));
  return report;
}

json_t *report_build_modules(DebugInfo *info, const ReportOptions *options) {
  g_auto(Builder) builder = builder_create(info, options);
  json_t *report = start_report(&builder);
  put(report, "modules", build_modules(&builder));
  warn_about_truncation(&builder);
  put(report, "warnings", json_incref(builder.warnings));
  return report;
}
