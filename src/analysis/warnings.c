#include <jansson.h>

#include "coreinspect/base/text.h"
#include "state.h"

/* Off the stacks, a module that is not there costs little, and a foreign core has hundreds. */
enum { MAX_WARNINGS_OFF_STACK = 3 };

#define ROW(kind, code, is_incomplete) {code, is_incomplete},
static const struct {
  const char *code;
  bool means_incomplete;
} kinds[] = {WARNING_KINDS(ROW)};

const char *warning_code(WarningKind kind) { return kinds[kind].code; }

bool warning_means_incomplete(const char *code) {
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (strcmp(kinds[i].code, code) == 0) return kinds[i].means_incomplete;
  return false;
}

static void warning_clear(void *warning) { g_free(((Warning *)warning)->message); }

GArray *warnings_create(void) {
  GArray *warnings = g_array_new(FALSE, FALSE, sizeof(Warning));
  g_array_set_clear_func(warnings, warning_clear);
  return warnings;
}

#define WARN(warnings, kind, ...) \
  g_array_append_val(warnings, ((Warning){kind, g_strdup_printf(__VA_ARGS__)}))

void analysis_warn(Analysis *analysis, WarningKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_array_append_val(analysis->warnings, ((Warning){kind, g_strdup_vprintf(format, arguments)}));
  va_end(arguments);
}

static void warn_about_core(GArray *warnings, const Core *core) {
  const char *advice =
      core->is_unchecked
          ? "its compressed stream is cut before the checksum, so what survives is unchecked"
          : "check `ulimit -c` and the free disk space where it was written";
  g_autofree char *missing = text_size(core->expected_size - MIN(core->size, core->expected_size));
  g_autofree char *whole = text_size(core->expected_size);
  if (core->size < core->expected_size)
    WARN(warnings, WARNING_CORE_TRUNCATED, "the core is truncated: %s of %s are missing; %s",
         missing, whole, advice);
  else if (core->is_unchecked)
    WARN(warnings, WARNING_CORE_TRUNCATED, "the core has its full size, but %s", advice);
  if (core_has_missed(core))
    WARN(warnings, WARNING_CORE_SHRUNK,
         "the core was shrunk, and lacks some memory that was asked for; the whole one may say "
         "more");
  else if (core->is_shrunk)
    WARN(warnings, WARNING_CORE_SHRUNK, "the core was shrunk from %s; it has all that this needed",
         whole);
  FOR_EACH_ELEMENT (const Thread, thread, core->threads)
    if (thread->is_unstopped)
      WARN(warnings, WARNING_THREAD_NOT_STOPPED,
           "thread %d could not be stopped, or not without cutting its call short; most of its "
           "registers are not known",
           thread->tid);
}

char *module_package_text(const Module *module) {
  const char *text = (const char *)module->package.data;
  json_t *note = text ? json_loadb(text, strnlen(text, module->package.size), 0, NULL) : NULL;
  const char *name = json_string_value(json_object_get(note, "name"));
  char *package =
      name ? g_strjoin(" ", name, json_string_value(json_object_get(note, "version")), NULL) : NULL;
  json_decref(note);
  return package;
}

static WarningKind kind_for(FileStatus status) {
  return status == FILE_MISMATCH ? WARNING_MODULE_MISMATCH : WARNING_MODULE_MISSING;
}

static void warn_about_file(GArray *warnings, const Module *module) {
  g_autofree char *id = bytes_to_hex(module->build_id);
  g_autofree char *package = module_package_text(module);
  WARN(warnings, kind_for(module->status), "%s was not read: %s%s%s%s%s", module->name,
       module->refusal, *id ? "; the core needs build-id " : "", id,
       package ? ", from the package " : "", package ? package : "");
}

static void warn_about_damage(GArray *warnings, DebugInfo *info, const Module *module) {
  const char *damage = module->file && !module->file->copy ? module->file->damage : NULL;
  if (damage) WARN(warnings, WARNING_FILE_DAMAGED, "%s; only what is left was read", damage);
  damage = module->debug_damage ? module->debug_damage : debug_info_damage(info, module);
  const char *problem = debug_info_problem(info, module);
  if (damage)
    WARN(warnings, WARNING_FILE_DAMAGED, "debug info for %s is lost: %s", module->name, damage);
  else if (problem)
    WARN(warnings, WARNING_DEBUG_INFO_UNUSABLE, "debug info for %s was not used: %s", module->name,
         problem);
}

static void warn_about_modules(GArray *warnings, const Analysis *analysis) {
  const GPtrArray *modules = analysis->process->modules;
  unsigned off_stack[FILE_MISMATCH + 1] = {0};
  bool has_failed_fetch = false;
  for (guint i = 0; i < modules->len; i++) {
    const Module *module = modules->pdata[i];
    /* A list of the modules lacks nothing for a file that is not there. */
    if (!module->file && analysis->facts.stacks &&
        (analysis_is_on_stack(analysis, module) ||
         ++off_stack[module->status] <= MAX_WARNINGS_OFF_STACK))
      warn_about_file(warnings, module);
    if (module->fetch_failure && (analysis_is_on_stack(analysis, module) || !has_failed_fetch))
      WARN(warnings, WARNING_DEBUGINFOD_FAILED, "debuginfod gave no file for %s: %s", module->name,
           module->fetch_failure);
    has_failed_fetch |= module->fetch_failure != NULL;
    warn_about_damage(warnings, analysis->info, module);
  }
  for (FileStatus status = FILE_MISSING; status <= FILE_MISMATCH; status++)
    if (off_stack[status] > MAX_WARNINGS_OFF_STACK)
      WARN(warnings, kind_for(status),
           "%u more modules, on no stack, are %s; `coreinspect modules` lists them",
           off_stack[status] - MAX_WARNINGS_OFF_STACK,
           status == FILE_MISSING ? "missing" : "of another build");
}

GArray *analysis_warnings(const Analysis *analysis) {
  const AnalysisOptions *options = analysis->options;
  GArray *warnings = warnings_create();
  FOR_EACH_ELEMENT (const Warning, warning, analysis->warnings)
    WARN(warnings, warning->kind, "%s", warning->message);
  if (options->earlier_failure)
    WARN(warnings, options->failure_is_limit ? WARNING_LIMIT_REACHED : WARNING_ANALYSIS_CRASHED,
         "the full analysis %s; this report was made without debug info", options->earlier_failure);
  warn_about_core(warnings, analysis->process->core);
  warn_about_modules(warnings, analysis);
  return warnings;
}

bool analysis_is_complete(const Analysis *analysis) {
  g_autoptr(GArray) warnings = analysis_warnings(analysis);
  for (guint i = 0; i < warnings->len; i++)
    if (kinds[g_array_index(warnings, Warning, i).kind].means_incomplete) return false;
  return true;
}
