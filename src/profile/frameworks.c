#include "layouts.h"

/* Enough for any row that a person would read. */
enum { STEPS_PER_ROW = 1 << 20 };

static void framework_clear(void *data) {
  Framework *framework = data;
  g_ptr_array_unref(framework->modules);
  g_ptr_array_unref(framework->all_modules);
  g_free(framework->first_mistake);
}

GPtrArray *profile_all_modules(const Profile *profile, const Process *process,
                               GPtrArray *detected) {
  GPtrArray *all = g_ptr_array_copy(detected, NULL, NULL);
  const Entry *names = block_entry(profile->blocks->pdata[0], "modules");
  for (char **name = names ? names->words : NULL; name && *name; name++)
    FOR_EACH_POINTER (Module, module, process->modules)
      if (g_pattern_match_simple(*name, module->name) && !g_ptr_array_find(all, module, NULL))
        g_ptr_array_add(all, module);
  return all;
}

Frameworks *frameworks_create(Inspector *inspector, const GPtrArray *profiles,
                              const Detection *detection) {
  Frameworks *frameworks = g_new0(Frameworks, 1);
  frameworks->inspector = inspector;
  frameworks->profiles = profiles;
  frameworks->detected = g_array_new(FALSE, FALSE, sizeof(Framework));
  frameworks->blocks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  frameworks->handles = g_ptr_array_new();
  frameworks->layout_types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  frameworks->layout_blocks = g_hash_table_new(NULL, NULL);
  frameworks->recognitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  frameworks->derived_classes =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  g_array_set_clear_func(frameworks->detected, framework_clear);
  for (guint i = 0; i < profiles->len; i++) {
    Framework framework = {.profile = profiles->pdata[i], .frameworks = frameworks};
    framework.modules = detection_modules(detection, i);
    framework.all_modules =
        profile_all_modules(framework.profile, inspector_process(inspector), framework.modules);
    if (!framework.modules->len) {
      framework_clear(&framework);
      continue;
    }
    profile_read_rest(profiles->pdata[i]);
    FOR_EACH_POINTER (const Block, block, framework.profile->blocks)
      frameworks->explains_frames |=
          block->kind == BLOCK_FRAMES && block_says(block, "fold", "yes");
    g_array_append_val(frameworks->detected, framework);
  }
  if (frameworks->detected->len) frameworks_install_type_hooks(frameworks);
  return frameworks;
}

void frameworks_destroy(Frameworks *frameworks) {
  inspector_set_type_hooks(frameworks->inspector, (TypeHooks){0});
  g_array_unref(frameworks->detected);
  g_hash_table_unref(frameworks->blocks);
  g_ptr_array_unref(frameworks->handles);
  g_hash_table_unref(frameworks->layout_types);
  g_hash_table_unref(frameworks->layout_blocks);
  g_hash_table_unref(frameworks->recognitions);
  g_hash_table_unref(frameworks->derived_classes);
  g_free(frameworks);
}

Evaluation frameworks_begin(Frameworks *frameworks, const Framework *framework,
                            const FormatOptions *format) {
  if (frameworks->depth == 0) frameworks->steps_left = STEPS_PER_ROW;
  return (Evaluation){
      .inspector = frameworks->inspector,
      .bindings = profile_bindings(framework->profile),
      .module = framework->modules->len == 1 ? framework->modules->pdata[0] : NULL,
      .format = format,
      .layouts = &layout_hooks,
      .layout_data = (void *)framework,
      .steps_left = &frameworks->steps_left,
  };
}

void frameworks_lend(Frameworks *frameworks, Evaluation *evaluation) {
  FOR_EACH_ELEMENT (Framework, framework, frameworks->detected) {
    if (framework->profile->built_in_text) continue;
    evaluation->bindings = profile_bindings(framework->profile);
    evaluation->layouts = &layout_hooks;
    evaluation->layout_data = framework;
    return;
  }
}

bool frameworks_have_module(const Frameworks *frameworks, const Module *module) {
  FOR_EACH_ELEMENT (const Framework, framework, frameworks->detected)
    if (g_ptr_array_find(framework->all_modules, module, NULL)) return true;
  return false;
}

bool frameworks_explain_frames(const Frameworks *frameworks) { return frameworks->explains_frames; }
