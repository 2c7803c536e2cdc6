/* Resolves a profile's names by types alone, so that a binary will do as well as a core. */
#include "private.h"

typedef struct {
  const Profile *profile;
  Inspector *inspector;
  Module *module;
  const GPtrArray *all_modules;
  GPtrArray *messages;
  unsigned checked;
} Check;

static void complain_of_block(Check *check, const Block *block, const char *what) {
  g_autofree char *names = g_strjoinv(
      " or ", block->kind == BLOCK_TYPE ? block->names : block_entry(block, "function")->words);
  if (!block_says(block, "optional", "yes"))
    g_ptr_array_add(check->messages,
                    g_strdup_printf("%s:%u:1: %s has no %s %s", check->profile->origin, block->line,
                                    check->module->name, what, names));
}

static Value check_entry(Check *check, const Block *block, const Entry *entry,
                         const Evaluation *evaluation) {
  Value value = expr_evaluate(entry->expr, evaluation);
  check->checked++;
  if (value.absence == ABSENT_INVALID && !block_says(block, "optional", "yes"))
    g_ptr_array_add(check->messages,
                    profile_message(check->profile, entry, value.column, value.text));
  return value;
}

static void check_entries(Check *check, const Block *block, Evaluation own) {
  Evaluation *evaluation = &own;
  const Entry *each = block_entry(block, "each");
  Binding index = {"index", value_from_size(check->inspector, 0), .outer = evaluation->bindings};
  Binding it = {"it", .outer = &index};
  if (each) {
    it.value = value_sample_element(check->inspector, check_entry(check, block, each, evaluation));
    evaluation->bindings = &it;
  }
  FOR_EACH_POINTER (const Entry, entry, block->entries)
    if (entry->expr && entry != each) {
      static const SourceFrame any_frame = {0};
      Evaluation inner = *evaluation;
      if (entry->is_of_any_frame) inner.subject.source = &any_frame;
      check_entry(check, block, entry, &inner);
    }
}

typedef struct {
  const Block *block;
  Evaluation *evaluation;
} FunctionSearch;

static bool take_function(const SourceFrame *function, void *data) {
  FunctionSearch *search = data;
  search->evaluation->position.source = function;
  return frames_block_matches(search->block, search->evaluation);
}

static void require_check(void *data, const char *layout) {
  Check *check = data;
  FOR_EACH_POINTER (const Block, block, check->profile->blocks) {
    if (block->kind != BLOCK_LAYOUT || strcmp(block->names[0], layout) != 0 ||
        block_entry(block, "check"))
      continue;
    g_autofree char *message =
        g_strdup_printf("%s:%u:1: this [layout] is given to recognise(), so it needs a check",
                        check->profile->origin, block->line);
    if (!g_ptr_array_find_with_equal_func(check->messages, message, g_str_equal, NULL))
      g_ptr_array_add(check->messages, g_steal_pointer(&message));
  }
}

static void check_block(Check *check, const Block *block) {
  FormatOptions format = {.limits = LIMITS_FOR_ARGUMENTS};
  Evaluation evaluation = {check->inspector,
                           .bindings = profile_bindings(check->profile),
                           .module = check->module,
                           .format = &format,
                           .suggests_names = true,
                           .is_checking = true,
                           .check_layout = require_check,
                           .layout_data = check};
  Value self = value_absent(NULL, ABSENT_EMPTY);
  if (block->kind == BLOCK_TYPE) {
    for (char **name = block->names; *name && !self.type; name++)
      self.type =
          inspector_find_type(check->inspector, *name, &(NameContext){.module = check->module});
    evaluation.self = &self;
    if (!self.type) {
      complain_of_block(check, block, "type");
      return;
    }
  } else if (block->kind == BLOCK_FRAMES) {
    /* Only a core has the functions of an interpreted program. */
    if (block_says(block, "interpreted", "yes")) return;
    bool found = false;
    FOR_EACH_POINTER (Module, module, check->all_modules)
      for (char **name = block_entry(block, "function")->words; *name && !found; name++) {
        evaluation.module = module;
        found = debug_info_find_functions(inspector_debug_info(check->inspector), module, *name,
                                          take_function, &(FunctionSearch){block, &evaluation});
      }
    if (!found) {
      complain_of_block(check, block, "function that fits");
      return;
    }
    evaluation.subject = evaluation.position;
  }
  check_entries(check, block, evaluation);
}

static GPtrArray *find_modules(Profile *profile, const Process *process) {
  g_autoptr(GPtrArray) profiles = g_ptr_array_new();
  g_ptr_array_add(profiles, profile);
  g_autoptr(Detection) detection = detection_create(profiles, process);
  for (guint i = 0; i < process->modules->len; i++)
    detection_examine(process->modules->pdata[i], detection);
  return detection_modules(detection, 0);
}

unsigned profile_check(Profile *profile, Inspector *inspector, GPtrArray *messages) {
  profile_read_rest(profile);
  g_autoptr(GPtrArray) modules = find_modules(profile, inspector_process(inspector));
  const Entry *detect = block_entry(profile->blocks->pdata[0], "detect");
  if (!modules->len) {
    g_ptr_array_add(messages,
                    detect ? profile_message(profile, detect, 1, "no module has any of these names")
                           : g_strdup("there is no module to check against"));
    return 1;
  }
  g_autoptr(GPtrArray) all = profile_all_modules(profile, inspector_process(inspector), modules);
  Check check = {profile, inspector, modules->pdata[0], all, messages, 1};
  FOR_EACH_POINTER (const Block, block, profile->blocks)
    if (block->kind == BLOCK_PROFILE || block->kind == BLOCK_TYPE || block->kind >= BLOCK_CAUSE)
      check_block(&check, block);
  return check.checked;
}
