#include "coreinspect/base/error.h"
#include "frames.h"
#include "variables.h"

static void release(void *json) { json_decref(json); }

Reporter *reporter_create(DebugInfo *info, const ReportOptions *options) {
  const Process *process = debug_info_process(info);
  Builder *builder = g_new(Builder, 1);
  *builder = (Builder){
      .info = info,
      .process = process,
      .options = options,
      .inspector = inspector_create(info),
      .sections = g_ptr_array_new_with_free_func((GDestroyNotify)report_section_destroy),
      .scratch = g_string_new(NULL),
      .names = g_hash_table_new_full(NULL, NULL, NULL, release),
      .is_on_stack = g_new0(bool, process->modules->len + 1),
      .warnings = json_array(),
  };
  return builder;
}

void reporter_destroy(Builder *builder) {
  g_ptr_array_unref(builder->sections);
  g_clear_pointer(&builder->cause, cause_destroy);
  g_clear_pointer(&builder->frameworks, frameworks_destroy);
  g_clear_pointer(&builder->python, python_close);
  g_clear_pointer(&builder->stacks, g_ptr_array_unref);
  inspector_destroy(builder->inspector);
  g_string_free(builder->scratch, TRUE);
  g_clear_pointer(&builder->variables, g_hash_table_unref);
  g_hash_table_unref(builder->names);
  g_clear_pointer(&builder->sources, g_hash_table_unref);
  g_free(builder->is_on_stack);
  json_decref(builder->warnings);
  g_clear_pointer(&builder->masker, masker_destroy);
  g_free(builder);
}

bool reporter_unwind(Builder *builder, UnwindScope scope, GError **error) {
  bool only_one =
      scope == UNWIND_ONE || (scope == UNWIND_FOR_CAUSE && !waits_may_form_cycle(builder->process));
  const ReportOptions *options = builder->options;
  int thread = options->only_thread
                   ? core_find_thread(builder->process->core, options->only_thread, error)
                   : 0;
  if (thread < 0) return false;
  g_autoptr(Detection) detection = detection_create(options->profiles, builder->process);
  ModuleWork work = {options->jobs, detection_examine, detection};
  builder->stacks = only_one ? stacks_unwind_one(builder->info, thread, &work)
                             : stacks_unwind(builder->info, &work);
  builder->frameworks = frameworks_create(builder->inspector, options->profiles, detection);
  builder->python = python_open(builder->process, builder->stacks);
  return true;
}

const Stack *builder_stack(const Builder *builder, int32_t tid) {
  for (guint i = 0; i < builder->stacks->len; i++) {
    const Stack *stack = builder->stacks->pdata[i];
    if (stack->thread->tid == tid) return stack;
  }
  return builder->stacks->pdata[0];
}

static json_t *start_report(Builder *builder) {
  return json_pack("{si so}", "format", REPORT_FORMAT, "process", build_process(builder));
}

static json_t *build_cause(Builder *builder) {
  Facts facts = builder_facts(builder);
  debug_info_keep_searches_short(builder->info, !builder->options->locals);
  if (!builder->cause) builder->cause = cause_diagnose(&facts);
  json_t *report = start_report(builder);
  put(report, "crash", build_crash(builder));
  put(report, "signature", build_signature(builder));
  return report;
}

json_t *reporter_cause(Builder *builder) { return builder_finish(builder, build_cause(builder)); }

json_t *reporter_report(Builder *builder) {
  static const char *const styles[] = {"carets", "plain", "brackets", "section"};
  const ReportOptions *options = builder->options;
  json_t *report = build_cause(builder);
  put(report, "folded", json_boolean(!options->no_fold));
  put(report, "source_style", json_string(styles[options->source_style]));
  put(report, "threads", build_threads(builder));
  put(report, "sections", build_sections(builder));
  put(report, "modules", build_modules(builder));
  warn_about_inputs(builder);
  put(report, "warnings", json_incref(builder->warnings));
  put_hidden(report, options->shown);
  debug_info_keep_searches_short(builder->info, false);
  return builder_finish(builder, report);
}

/* The stack tells whether the signature of a faulty core can be trusted. */
json_t *reporter_for_tally(Builder *builder) {
  warn_about_core(builder);
  return json_array_size(builder->warnings) ? reporter_report(builder) : reporter_cause(builder);
}

json_t *reporter_modules(Builder *builder) {
  json_t *report = start_report(builder);
  put(report, "modules", build_modules(builder));
  warn_about_core(builder);
  put(report, "warnings", json_incref(builder->warnings));
  return builder_finish(builder, report);
}

bool reporter_check_frame(Builder *builder, int32_t tid, int64_t *frame, GError **error) {
  const Stack *stack = builder_stack(builder, tid);
  if (*frame < 0) *frame = stack_first_outside_runtime(stack);
  return *frame < stack_depth(stack) ||
         fail(error, "thread %d has no frame %" G_GINT64_FORMAT "; its last is %u",
              stack->thread->tid, *frame, stack_depth(stack) - 1);
}

json_t *reporter_values(Builder *builder, int32_t tid, uint32_t frame, char *const *expressions) {
  const Stack *stack = builder_stack(builder, tid);
  json_t *values = json_array();
  for (Value value; *expressions; expressions++)
    json_array_append_new(
        values, build_expression(builder, position_at(stack, frame), *expressions, &value));
  if (!json_array_size(builder->warnings)) warn_about_inputs(builder);
  return json_pack("{si si sI so sO}", "format", REPORT_FORMAT, "tid", stack->thread->tid, "frame",
                   (json_int_t)frame, "values", values, "warnings", builder->warnings);
}

json_t *reporter_frame(Builder *builder, int32_t tid, uint32_t frame) {
  Position position = position_at(builder_stack(builder, tid), frame);
  json_t *entry = build_frame(builder, position, true);
  Registers registers;
  frame_registers(position.stack, position.frame, &registers);
  put(entry, "registers", build_registers(builder, &registers));
  return entry;
}

json_t *reporter_thread(Builder *builder, int32_t tid) {
  return build_thread(builder, builder_stack(builder, tid), 0, true);
}
