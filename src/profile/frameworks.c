#include "coreinspect/value/container.h"
#include "layouts.h"

/* Enough for any row that a person would read. */
enum { STEPS_PER_ROW = 1 << 20, LONGEST_LAST_WORDS = 4096 };

static void framework_clear(void *data) {
  Framework *framework = data;
  g_ptr_array_unref(framework->modules);
  g_free(framework->first_mistake);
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
    if (!framework.modules->len) {
      framework_clear(&framework);
      continue;
    }
    profile_read_rest(profiles->pdata[i]);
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

bool frameworks_skip_function(const void *data, const char *function) {
  const Frameworks *frameworks = data;
  for (guint i = 0; i < frameworks->detected->len; i++) {
    const Profile *profile = g_array_index(frameworks->detected, Framework, i).profile;
    const Entry *skip = block_entry(profile->blocks->pdata[0], "skip");
    if (skip && any_name_matches(skip->words, function)) return true;
  }
  return false;
}

char *frameworks_last_words(void *data, Position position) {
  Frameworks *frameworks = data;
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(frameworks->inspector));
  FOR_EACH_ELEMENT (const Framework, framework, frameworks->detected) {
    const Entry *words = block_entry(framework->profile->blocks->pdata[0], "last-words");
    if (!words) continue;
    FormatOptions format = {.limits = LIMITS_FOR_LOCALS};
    Evaluation evaluation = frameworks_begin(frameworks, framework, &format);
    evaluation.position = position;
    g_autoptr(GString) text = g_string_new(NULL);
    Range source;
    Absence absence = value_text(frameworks->inspector, expr_evaluate(words->expr, &evaluation),
                                 LONGEST_LAST_WORDS, text, &source);
    if ((!absence || absence == ABSENT_OVER_BUDGET) && *g_strstrip(text->str))
      return g_strdup(text->str);
  }
  return NULL;
}
