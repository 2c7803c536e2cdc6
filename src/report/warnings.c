#include "builder.h"
#include "coreinspect/base/text.h"

/* Off the stacks, a module that is not there costs little, and a foreign core has hundreds. */
enum { MAX_WARNINGS_OFF_STACK = 3 };

void builder_warn(Builder *builder, const char *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  json_array_append_new(builder->warnings, json_pack("{ss so}", "code", code, "message",
                                                     builder_text(builder, message)));
}

static const char *code_for(FileStatus status) {
  return status == FILE_MISMATCH ? "module-mismatch" : "module-missing";
}

static void warn_about_file(Builder *builder, const Module *module) {
  g_autofree char *id = bytes_to_hex(module->build_id);
  g_autofree char *package = module_package_text(module);
  builder_warn(builder, code_for(module->status), "%s was not read: %s%s%s%s%s", module->name,
               module->refusal, *id ? "; the core needs build-id " : "", id,
               package ? ", from the package " : "", package ? package : "");
}

static void warn_about_modules(Builder *builder) {
  const GPtrArray *modules = builder->process->modules;
  unsigned off_stack[FILE_MISMATCH + 1] = {0};
  bool has_failed_fetch = false;
  for (guint i = 0; i < modules->len; i++) {
    const Module *module = modules->pdata[i];
    if (!module->file &&
        (builder->is_on_stack[i] || ++off_stack[module->status] <= MAX_WARNINGS_OFF_STACK))
      warn_about_file(builder, module);
    if (module->fetch_failure && (builder->is_on_stack[i] || !has_failed_fetch))
      builder_warn(builder, "debuginfod-failed", "debuginfod gave no file for %s: %s", module->name,
                   module->fetch_failure);
    has_failed_fetch |= module->fetch_failure != NULL;
    const char *damage = module->file && !module->file->copy ? module->file->damage : NULL;
    if (damage) builder_warn(builder, "file-damaged", "%s; only what is left was read", damage);
    damage = module->debug_damage ? module->debug_damage : debug_info_damage(builder->info, module);
    const char *problem = debug_info_problem(builder->info, module);
    if (damage)
      builder_warn(builder, "file-damaged", "debug info for %s is lost: %s", module->name, damage);
    else if (problem)
      builder_warn(builder, "debug-info-unusable", "debug info for %s was not used: %s",
                   module->name, problem);
  }
  for (FileStatus status = FILE_MISSING; status <= FILE_MISMATCH; status++)
    if (off_stack[status] > MAX_WARNINGS_OFF_STACK)
      builder_warn(builder, code_for(status),
                   "%u more modules, on no stack, are %s; `coreinspect modules` lists them",
                   off_stack[status] - MAX_WARNINGS_OFF_STACK,
                   status == FILE_MISSING ? "missing" : "of another build");
}

void warn_about_inputs(Builder *builder) {
  const ReportOptions *options = builder->options;
  if (options->setback)
    builder_warn(builder, options->setback_is_limit ? "limit-reached" : "analysis-crashed",
                 "the full analysis %s; this report was made without debug info", options->setback);
  warn_about_core(builder);
  warn_about_modules(builder);
}

bool report_is_complete(const json_t *report) {
  static const char *const incomplete[] = {
      "core-truncated",  "core-damaged",     "module-missing",
      "module-mismatch", "file-damaged",     "debuginfod-failed",
      "limit-reached",   "analysis-crashed", NULL};
  const json_t *warnings = json_object_get(report, "warnings");
  for (size_t i = 0; i < json_array_size(warnings); i++) {
    const char *code = json_string_value(json_object_get(json_array_get(warnings, i), "code"));
    if (code && g_strv_contains(incomplete, code)) return false;
  }
  return true;
}
