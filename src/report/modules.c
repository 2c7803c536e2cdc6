#include "builder.h"

char *module_package_text(const Module *module) {
  const char *text = (const char *)module->package.data;
  g_autoptr(json_t) note =
      text ? json_loadb(text, strnlen(text, module->package.size), 0, NULL) : NULL;
  const char *name = json_string_value(json_object_get(note, "name"));
  return name ? g_strjoin(" ", name, json_string_value(json_object_get(note, "version")), NULL)
              : NULL;
}

static json_t *build_module(Builder *builder, const Module *module) {
  Bytes build_id = module->build_id;
  g_autofree char *id = bytes_to_hex(build_id);
  json_t *entry = json_object();
  put(entry, "name", builder_text(builder, module->name));
  put(entry, "path", builder_text(builder, module->path));
  put(entry, "build_id", build_id.size ? json_string(id) : json_null());
  put(entry, "file", json_string(file_status_name(module->status)));
  put(entry, "debug", json_string(debug_level_name(debug_info_level(builder->info, module))));
  put(entry, "start", json_hex(module->range.start));
  put(entry, "end", json_hex(module->range.end));
  if (builder->stacks) put(entry, "on_stack", json_boolean(builder->is_on_stack[module->index]));
  if (module->file && strcmp(module->file->path, module->path) != 0)
    put(entry, "read_from", builder_text(builder, module->file->path));
  if (!module->file) put(entry, "problem", builder_text(builder, module->refusal));
  g_autofree char *package = module_package_text(module);
  if (package) put(entry, "package", builder_text(builder, package));
  return entry;
}

json_t *build_modules(Builder *builder) {
  const GPtrArray *modules = builder->process->modules;
  json_t *entries = json_array();
  for (guint i = 0; i < modules->len; i++)
    json_array_append_new(entries, build_module(builder, modules->pdata[i]));
  return entries;
}
