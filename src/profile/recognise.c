/* Finds a declared layout in memory: at its symbol, or else in its module's thread-local block. */
#include "coreinspect/value/tls.h"
#include "layouts.h"

enum {
  LARGEST_BLOCK = 1 << 20,
  MAX_CHECK_DEPTH = 64,
  THREADS_TRIED = 64,
  STEPS_PER_PLACE = 1 << 16
};

typedef struct {
  bool is_found;
  const char *version;
  uint64_t offset; /* in the block, if there is no symbol */
} Recognition;

static bool holds(const Evaluation *outer, Value object, const char *key, bool otherwise) {
  Framework *framework = outer->layout_data;
  const Block *block = object.type ? layout_block_of(framework->frameworks, object.type) : NULL;
  const Entry *entry = block ? block_entry(block, key) : NULL;
  if (!entry) return otherwise;
  /* What lies this far down a chain is taken on the word of the links that led there. */
  if (framework->check_depth == MAX_CHECK_DEPTH) return otherwise;
  Evaluation inner = *outer;
  inner.self = &object;
  inner.bindings = profile_bindings(framework->profile);
  inner.definition_depth = 0;
  framework->check_depth++;
  bool result = value_is_true(outer->inspector, expr_evaluate(entry->expr, &inner));
  framework->check_depth--;
  return result;
}

static bool is_valid(const Evaluation *evaluation, Value object) {
  return !value_probe(evaluation->inspector, object) && holds(evaluation, object, "check", true);
}

static Module *module_of(const Evaluation *evaluation) {
  const Framework *framework = evaluation->layout_data;
  return evaluation->module ? evaluation->module : framework->modules->pdata[0];
}

static Type *find_type(const Evaluation *evaluation, const char *name) {
  Framework *framework = evaluation->layout_data;
  /* Until one is recognised, there is no telling which version a cast means. */
  return framework->version || !block_entry(framework->profile->blocks->pdata[0], "versions")
             ? layout_type(framework->frameworks, framework, module_of(evaluation), name,
                           framework->version ? framework->version : "")
             : NULL;
}

/* Each place that is tried has steps of its own. */
static bool holds_at_place(const Evaluation *outer, Value object, const char *key) {
  uint64_t steps = STEPS_PER_PLACE;
  Evaluation evaluation = *outer;
  evaluation.steps_left = &steps;
  return holds(&evaluation, object, key, false);
}

static bool is_full_and_valid(const Evaluation *evaluation, Value object) {
  return !holds_at_place(evaluation, object, "empty") &&
         holds_at_place(evaluation, object, "check");
}

/* A vector's end, its capacity and the next variable read as a vector of the elements that were
 * removed from it, which may still look sound. The real one then starts a word earlier. */
static bool is_rest_of_vector(const Evaluation *evaluation, Value object) {
  return layout_starts_with_vector(object.type) &&
         holds_at_place(
             evaluation,
             value_at(object.type,
                      object.address - inspector_process(evaluation->inspector)->word_size),
             "check");
}

/* Counts the offsets at which some thread has a valid one; with a symbol only its own is tried. */
static unsigned search(const Evaluation *evaluation, Type *type, Range offsets, uint64_t *found) {
  const GArray *threads = inspector_process(evaluation->inspector)->core->threads;
  uint64_t word = inspector_process(evaluation->inspector)->word_size;
  unsigned count = 0;
  for (guint i = 0, tried = 0; i < threads->len && tried < THREADS_TRIED; i++) {
    uint64_t block = 0;
    if (tls_block(evaluation->inspector, &g_array_index(threads, Thread, i), module_of(evaluation),
                  &block))
      continue;
    tried++;
    for (uint64_t offset = offsets.start; offset < offsets.end; offset += word) {
      Value object = value_at(type, block + offset);
      if ((count && offset == *found) || !is_full_and_valid(evaluation, object)) continue;
      uint64_t start =
          offset > offsets.start && is_rest_of_vector(evaluation, object) ? offset - word : offset;
      count += !count || start != *found;
      *found = start;
    }
  }
  return count;
}

static const char *const *versions_of(const Framework *framework) {
  static const char *const unversioned[] = {"", NULL};
  const Entry *entry = block_entry(framework->profile->blocks->pdata[0], "versions");
  return entry ? (const char *const *)entry->words : unversioned;
}

/* The first version that fits in exactly one place. Two places mean that one is a look-alike.
 * Versions that differ only in other layouts fit alike, so the last one found is only tried first.
 */
static Recognition recognise_once(const Evaluation *evaluation, const char *name, Range offsets,
                                  uint64_t global) {
  Framework *framework = evaluation->layout_data;
  const char *const *versions = versions_of(framework);
  const char *earlier = framework->version;
  Recognition recognition = {0};
  unsigned count = 0;
  for (int i = earlier ? -1 : 0; !count && (i < 0 || versions[i]); i++) {
    framework->version = recognition.version = i < 0 ? earlier : versions[i];
    Type *type = find_type(evaluation, name);
    count = !type    ? 0
            : global ? is_full_and_valid(evaluation, value_at(type, global))
                     : search(evaluation, type, offsets, &recognition.offset);
  }
  framework->version = earlier;
  recognition.is_found = count == 1;
  return recognition;
}

static Value recognise(const Evaluation *evaluation, const char *name, Value symbol) {
  Framework *framework = evaluation->layout_data;
  Inspector *inspector = evaluation->inspector;
  Module *module = module_of(evaluation);
  const GElf_Phdr *tls = module_header(module, PT_TLS);
  Type *any = layout_type(framework->frameworks, framework, module, name, NULL);
  if (!any) return value_invalid(inspector, "there is no [layout %s]", name);
  if (!block_entry(layout_block_of(framework->frameworks, any), "check"))
    return value_invalid(inspector, "[layout %s] needs a check, or it could be anywhere", name);
  if (symbol.absence && symbol.absence != ABSENT_INVALID) return symbol;
  bool has_symbol = !symbol.absence;
  bool is_global = has_symbol && process_module_at(inspector_process(inspector), symbol.address);
  uint64_t block = 0;
  Absence absence =
      is_global ? PRESENT
                : tls_block(inspector,
                            evaluation->position.stack ? evaluation->position.stack->thread : NULL,
                            module, &block);
  if (absence) return value_absent(NULL, absence);

  g_autofree char *key = g_strdup_printf("%p %p %s", (void *)framework, (void *)module, name);
  Recognition *recognition = g_hash_table_lookup(framework->frameworks->recognitions, key);
  if (!recognition) {
    Range offsets = has_symbol ? (Range){symbol.address - block, symbol.address - block + 1}
                               : (Range){0, MIN(tls->p_memsz, LARGEST_BLOCK)};
    Recognition found = recognise_once(evaluation, name, offsets, is_global ? symbol.address : 0);
    recognition = g_memdup2(&found, sizeof found);
    g_hash_table_insert(framework->frameworks->recognitions, g_steal_pointer(&key), recognition);
  }
  if (recognition->is_found) framework->version = recognition->version;
  if (!recognition->is_found && !has_symbol) return value_absent(NULL, ABSENT_NOT_RECOGNISED);
  Value object = value_at(recognition->is_found ? find_type(evaluation, name) : any,
                          has_symbol ? symbol.address : block + recognition->offset);
  if (holds(evaluation, object, "empty", false)) return value_absent(NULL, ABSENT_EMPTY);
  return recognition->is_found && is_valid(evaluation, object)
             ? object
             : value_absent(NULL, ABSENT_NOT_RECOGNISED);
}

/* Each object is tried in every version, since one may lie in a library of another. */
static Value lay_on(const Evaluation *evaluation, const char *name, uint64_t address) {
  Framework *framework = evaluation->layout_data;
  const char *earlier = framework->version;
  Value object = value_absent(NULL, ABSENT_NOT_RECOGNISED);
  const Block *tried = NULL;
  if (!layout_type(framework->frameworks, framework, module_of(evaluation), name, NULL))
    return value_invalid(evaluation->inspector, "there is no [layout %s]", name);
  Absence absence = address ? process_probe(inspector_process(evaluation->inspector), address)
                            : ABSENT_NULL_POINTER;
  if (absence) return value_absent(NULL, absence);
  for (const char *const *version = versions_of(framework); *version && object.absence; version++) {
    framework->version = *version;
    Type *type = find_type(evaluation, name);
    const Block *block = type ? layout_block_of(framework->frameworks, type) : NULL;
    if (block && block != tried && is_valid(evaluation, value_at(type, address)))
      object = value_at(type, address);
    tried = block;
  }
  framework->version = earlier;
  framework->has_laid |= !object.absence;
  return object;
}

static const GPtrArray *modules_of(const Evaluation *evaluation) {
  return ((const Framework *)evaluation->layout_data)->all_modules;
}

const LayoutHooks layout_hooks = {find_type, recognise, is_valid, lay_on, modules_of, crash_fact};
