#include "frames.h"

#include "python.h"
#include "recursion.h"
#include "variables.h"

/* Shorter folds are for display only: JSON lists their frames. */
enum { LONG_RECURSION = 1000, MOST_FUNCTIONS_NAMED = 4 };

static json_t *build_twins(Builder *builder, const Site *site) {
  json_t *names = json_array();
  for (unsigned i = 0; i < site->twin_count; i++)
    json_array_append_new(names, builder_name(builder, site->twins[i]));
  return names;
}

json_t *build_frame(Builder *builder, Position position, bool with_locals) {
  const Frame *frame = position.frame;
  const Site *site = frame->site;
  const SourceFrame *source = position.source;
  json_t *entry = json_object();
  put(entry, "index", json_integer(position_number(position)));
  put(entry, "pc", builder_address(builder, frame->pc));
  put(entry, "module", builder_name(builder, site->module ? site->module->name : NULL));
  put(entry, "offset", site->module ? json_hex(frame->pc - site->module->bias) : json_null());
  put(entry, "function", builder_name(builder, source->function));
  put(entry, "file", builder_name(builder, source->file));
  put(entry, "line", json_count_or_null(source->line));
  put(entry, "column", json_count_or_null(source->column));
  bool is_inlined = source != site_outermost(site);
  put(entry, "inlined", json_boolean(is_inlined));
  if (site->twin_count && !is_inlined) put(entry, "same_code_as", build_twins(builder, site));
  put(entry, "found_by", builder_name(builder, found_by_name(frame->found_by)));
  if (frame->is_signal_stub) put(entry, "signal_handler_called", json_true());
  if (frame->found_by == FOUND_BY_SCAN) return entry;
  if (source->scope)
    put(entry, "arguments", build_variables(builder, position, VARIABLES_ARGUMENTS));
  if (source->scope && with_locals)
    put(entry, "locals", build_variables(builder, position, VARIABLES_LOCALS));
  return entry;
}

static int compare_by_count(const void *a, const void *b, void *counts) {
  const char *const *names[] = {a, b};
  guint left = GPOINTER_TO_UINT(g_hash_table_lookup(counts, *names[0]));
  guint right = GPOINTER_TO_UINT(g_hash_table_lookup(counts, *names[1]));
  return left != right ? (left < right) - (left > right) : strcmp(*names[0], *names[1]);
}

static json_t *commonest_functions(Builder *builder, const Stack *stack, const Repetition *fold) {
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (guint i = fold->first; i < fold->end; i++) {
    const Site *site = stack_frame(stack, i)->site;
    void *name = (void *)site_outermost(site)->function;
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
    if (name && !count) g_ptr_array_add(names, name);
    g_hash_table_insert(counts, name, GUINT_TO_POINTER(count + 1));
  }
  g_ptr_array_sort_with_data(names, compare_by_count, counts);
  json_t *list = json_array();
  for (guint i = 0; i < MIN(names->len, MOST_FUNCTIONS_NAMED); i++)
    json_array_append_new(list, builder_text(builder, names->pdata[i]));
  return list;
}

static json_t *build_fold(Builder *builder, const Stack *stack, const Repetition *fold) {
  uint32_t first = stack_frame(stack, fold->first)->number;
  uint32_t count = stack_frame(stack, fold->end)->number - first;
  json_t *entry = json_object();
  put(entry, "kind", json_string(fold->period ? "recursion" : "depth"));
  put(entry, "first", json_integer(first));
  put(entry, "count", json_integer(count));
  put(entry, "listed", json_boolean(count <= LONG_RECURSION));
  if (fold->period)
    put(entry, "period",
        json_integer(first - stack_frame(stack, fold->first - fold->period)->number));
  else
    put(entry, "functions", commonest_functions(builder, stack, fold));
  return entry;
}

static GArray *repetitions_in(const Stack *stack) {
  g_autofree const void **sites = g_new(const void *, stack->frames->len);
  for (guint i = 0; i < stack->frames->len; i++) sites[i] = stack_frame(stack, i)->site;
  return find_repetitions(sites, stack->frames->len);
}

static json_t *build_folds(Builder *builder, const Stack *stack) {
  json_t *folds = json_array();
  if (builder->options->no_fold) return folds;
  g_autoptr(GArray) repetitions = repetitions_in(stack);
  uint32_t next = 0;
  for (guint i = 0; i < repetitions->len; i++) {
    const Repetition *repetition = &g_array_index(repetitions, Repetition, i);
    add_runtime_folds(builder, stack, next,
                      stack_frame(stack, repetition->first - repetition->period)->number, folds);
    json_array_append_new(folds, build_fold(builder, stack, repetition));
    next = stack_frame(stack, repetition->end)->number;
  }
  add_runtime_folds(builder, stack, next, stack_depth(stack), folds);
  return folds;
}

static void append_frames(Builder *builder, json_t *frames, const Stack *stack, uint32_t first,
                          uint32_t end) {
  for (uint32_t number = first; number < end; number++)
    json_array_append_new(
        frames, build_frame(builder, position_at(stack, number), builder->options->locals));
}

void put_frames(Builder *builder, json_t *thread, const Stack *stack) {
  json_t *folds = build_folds(builder, stack);
  json_t *frames = json_array();
  uint32_t next = 0;
  for (size_t i = 0; i < json_array_size(folds); i++) {
    const json_t *fold = json_array_get(folds, i);
    if (json_is_true(json_object_get(fold, "listed")) && !builder->options->only_what_is_displayed)
      continue;
    uint32_t first = json_integer_value(json_object_get(fold, "first"));
    append_frames(builder, frames, stack, next, first);
    next = first + json_integer_value(json_object_get(fold, "count"));
  }
  append_frames(builder, frames, stack, next, stack_depth(stack));
  put(thread, "folds", folds);
  put(thread, "frames", frames);
  put_woven_stack(builder, thread, stack);
}
