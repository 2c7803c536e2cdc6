#include "inspector.h"

Inspector *inspector_create(DebugInfo *info) {
  Inspector *inspector = g_new0(Inspector, 1);
  inspector->info = info;
  inspector->process = debug_info_process(info);
  inspector->bytes = g_string_chunk_new(1 << 14);
  inspector->lists = g_ptr_array_new_with_free_func(g_free);
  inspector->models = g_ptr_array_new();
  inspector->classes = g_hash_table_new(NULL, NULL);
  inspector->type_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  inspector->readers = g_hash_table_new(NULL, NULL);
  inspector->globals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  inspector->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  inspector->patterns =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_regex_unref);
  inspector->code = code_reader_create(info);
  return inspector;
}

void inspector_destroy(Inspector *inspector) {
  g_string_chunk_free(inspector->bytes);
  g_ptr_array_unref(inspector->lists);
  g_hash_table_unref(inspector->classes);
  g_hash_table_unref(inspector->type_names);
  g_hash_table_unref(inspector->readers);
  g_hash_table_unref(inspector->globals);
  g_hash_table_unref(inspector->types);
  g_ptr_array_unref(inspector->models);
  g_free(inspector->tls);
  g_clear_pointer(&inspector->registers, g_array_unref);
  g_free(inspector->register_types);
  g_hash_table_unref(inspector->patterns);
  code_reader_destroy(inspector->code);
  g_free(inspector);
}

DebugInfo *inspector_debug_info(const Inspector *inspector) { return inspector->info; }
const Process *inspector_process(const Inspector *inspector) { return inspector->process; }

void inspector_set_type_hooks(Inspector *inspector, TypeHooks hooks) { inspector->hooks = hooks; }

bool inspector_summarize(Inspector *inspector, Value object, const FormatOptions *options,
                         GString *out) {
  return inspector->hooks.summarize &&
         inspector->hooks.summarize(inspector->hooks.data, object, options, out);
}

void inspector_add_object_model(Inspector *inspector, const ObjectModel *model) {
  g_ptr_array_add(inspector->models, (void *)model);
}

const GPtrArray *inspector_object_models(const Inspector *inspector) { return inspector->models; }

void inspector_set_frame_hooks(Inspector *inspector, FrameHooks hooks) {
  inspector->frames = hooks;
}

Absence inspector_visit_frames(Inspector *inspector, const Stack *stack, FrameVisitor visitor,
                               void *data) {
  const FrameHooks *hooks = &inspector->frames;
  inspector->tls_lookups++;
  return hooks->visit ? hooks->visit(hooks->data, stack, visitor, data) : ABSENT_UNSUPPORTED;
}

void inspector_note_gap(Inspector *inspector) { inspector->gaps++; }
uint64_t inspector_gap_count(const Inspector *inspector) { return inspector->gaps; }

static char *question(const Inspector *inspector, const char *name, const NameContext *context) {
  return g_strdup_printf("%p %p %p %d%d %s:%s", (void *)context->scope, (void *)context->module,
                         context->symbol ? context->symbol->entry : NULL, context->is_quick,
                         debug_info_searches_nearby(inspector->info),
                         context->file ? context->file : "", name);
}

bool inspector_find_global(Inspector *inspector, const char *name, const NameContext *context,
                           Global *global) {
  g_autofree char *key = question(inspector, name, context);
  void *answer = NULL;
  if (!g_hash_table_lookup_extended(inspector->globals, key, NULL, &answer)) {
    if (debug_info_find_global(inspector->info, name, context, global))
      answer = g_memdup2(global, sizeof *global);
    g_hash_table_insert(inspector->globals, g_steal_pointer(&key), answer);
  }
  if (answer) *global = *(Global *)answer;
  return answer;
}

Type *inspector_find_type(Inspector *inspector, const char *name, const NameContext *context) {
  g_autofree char *key = question(inspector, name, context);
  void *answer = NULL;
  if (!g_hash_table_lookup_extended(inspector->types, key, NULL, &answer)) {
    answer = debug_info_find_type(inspector->info, name, context);
    g_hash_table_insert(inspector->types, g_steal_pointer(&key), answer);
  }
  return answer;
}

bool inspector_find_variable(Inspector *inspector, const GPtrArray *modules, const char *pattern,
                             Global *global) {
  g_autofree char *key = g_strdup_printf("%p %s", (const void *)modules, pattern);
  void *answer = NULL;
  if (!g_hash_table_lookup_extended(inspector->globals, key, NULL, &answer)) {
    if (modules_find_variable(modules, pattern, global)) answer = g_memdup2(global, sizeof *global);
    g_hash_table_insert(inspector->globals, g_steal_pointer(&key), answer);
  }
  if (answer) *global = *(Global *)answer;
  return answer;
}

CodeReader *inspector_code(const Inspector *inspector) { return inspector->code; }

GRegex *inspector_pattern(Inspector *inspector, const char *text, GError **error) {
  GRegex *regex = g_hash_table_lookup(inspector->patterns, text);
  if (!regex && (regex = g_regex_new(text, G_REGEX_RAW, 0, error)))
    g_hash_table_insert(inspector->patterns, g_strdup(text), regex);
  return regex;
}
