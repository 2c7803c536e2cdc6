#include "coreinspect/base/error.h"
#include "variables.h"

static void release(void *json) { json_decref(json); }

static Builder builder_create(DebugInfo *info, const ReportOptions *options) {
  const Process *process = debug_info_process(info);
  return (Builder){
      .info = info,
      .process = process,
      .options = options,
      .inspector = inspector_create(info),
      .scratch = g_string_new(NULL),
      .names = g_hash_table_new_full(NULL, NULL, NULL, release),
      .is_on_stack = g_new0(bool, process->modules->len + 1),
      .warnings = json_array(),
  };
}

static void builder_clear(Builder *builder) {
  g_clear_pointer(&builder->stacks, g_ptr_array_unref);
  inspector_destroy(builder->inspector);
  g_string_free(builder->scratch, TRUE);
  g_hash_table_unref(builder->names);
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
  debug_info_keep_searches_short(info, !options->locals);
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

json_t *report_build_values(DebugInfo *info, const ReportOptions *options, int frame,
                            char *const *expressions, GError **error) {
  ReportOptions unhidden = *options;
  unhidden.shown = PRIVATE_ALL;
  g_auto(Builder) builder = builder_create(info, &unhidden);
  int thread = options->only_thread
                   ? core_find_thread(builder.process->core, options->only_thread, error)
                   : 0;
  if (thread < 0) return NULL;
  builder.stacks = stacks_unwind_one(info, thread, options->jobs);
  const Stack *stack = builder.stacks->pdata[0];
  if (frame >= 0 && (uint32_t)frame >= stack_depth(stack)) {
    (void)fail(error, "thread %d has no frame %d; its last is %u", stack->thread->tid, frame,
               stack_depth(stack) - 1);
    return NULL;
  }
  uint32_t number = frame >= 0 ? (uint32_t)frame : stack_first_outside_runtime(stack);
  json_t *values = json_array();
  for (; *expressions; expressions++)
    json_array_append_new(values,
                          build_expression(&builder, position_at(stack, number), *expressions));
  warn_about_inputs(&builder);
  return json_pack("{si si sI so sO}", "format", REPORT_FORMAT, "tid", stack->thread->tid, "frame",
                   (json_int_t)number, "values", values, "warnings", builder.warnings);
}
