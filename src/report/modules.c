#include "reporter.h"

static json_t *build_module(Reporter *reporter, const Module *module, bool with_stacks) {
  Bytes build_id = module->build_id;
  g_autofree char *id = bytes_to_hex(build_id);
  json_t *entry = json_object();
  put(entry, "name", reporter_text(reporter, module->name));
  put(entry, "path", reporter_text(reporter, module->path));
  put(entry, "build_id", build_id.size ? json_string(id) : json_null());
  put(entry, "file", json_string(file_status_name(module->status)));
  DebugInfo *info = inspector_debug_info(reporter->inspector);
  DebugLevel level = debug_info_level(info, module);
  put(entry, "debug", json_string(debug_level_name(level)));
  if (level == DEBUG_SYMBOLS && strcmp(debug_info_tier(info, (Module *)module), "stripped") == 0)
    put(entry, "stripped", json_true());
  put(entry, "start", json_hex(module->range.start));
  put(entry, "end", json_hex(module->range.end));
  if (module->is_generated) put(entry, "generated", json_true());
  if (with_stacks)
    put(entry, "on_stack", json_boolean(analysis_is_on_stack(reporter->analysis, module)));
  if (module->file && strcmp(module->file->path, module->path) != 0)
    put(entry, "read_from", reporter_text(reporter, module->file->path));
  if (!module->file) put(entry, "problem", reporter_text(reporter, module->refusal));
  g_autofree char *package = module_package_text(module);
  if (package) put(entry, "package", reporter_text(reporter, package));
  return entry;
}

json_t *build_modules(Reporter *reporter, bool with_stacks) {
  const GPtrArray *modules = reporter->process->modules;
  json_t *entries = json_array();
  for (guint i = 0; i < modules->len; i++)
    json_array_append_new(entries, build_module(reporter, modules->pdata[i], with_stacks));
  return entries;
}
