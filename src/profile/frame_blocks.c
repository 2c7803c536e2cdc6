/* Which native frames a [frames] block is about, and what its expressions know of them. */
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "private.h"

static bool has_listed_name(Type *type, const void *patterns) {
  return any_name_matches(patterns, type_class_name(type));
}

/* The type of `this` is known even where its value is not. Without DWARF, RTTI has the bases. */
static bool is_method_of(const Evaluation *evaluation, char **classes) {
  Inspector *inspector = evaluation->inspector;
  Position position = evaluation->position;
  g_autofree char *class = name_scope(position.source->function);
  if (!class || any_name_matches(classes, class)) return class;
  Value object;
  if (value_of_local(inspector, (Position){.source = position.source}, "this", &object))
    return value_find_base(inspector, value_dereference(inspector, object), has_listed_name,
                           classes, &object);
  Symbol symbol;
  if (!position.frame || !module_find_type_info(position.frame->site->module, class, &symbol))
    return false;
  for (; *classes; classes++)
    if (type_info_derives_from(inspector, symbol.address, *classes)) return true;
  return false;
}

bool frames_block_matches(const Block *block, const Evaluation *evaluation) {
  const Entry *derives = block_entry(block, "derives");
  return any_name_matches(block_entry(block, "function")->words,
                          evaluation->position.source->function) &&
         (!derives || is_method_of(evaluation, derives->words));
}

static void bind(Evaluation *evaluation, Binding *storage, const char *name, Value value) {
  *storage = (Binding){name, value, .outer = evaluation->bindings};
  evaluation->bindings = storage;
}

static const Frame *first_outside_c_library(const Stack *stack) {
  for (guint i = 0; i < stack->frames->len; i++) {
    const Module *module = stack_frame(stack, i)->site->module;
    if (module && !module_is_runtime(module)) return stack_frame(stack, i);
  }
  return stack_frame(stack, 0);
}

void bind_frame(Evaluation *evaluation, FrameBindings *storage, const char *class) {
  Inspector *inspector = evaluation->inspector;
  const Position *position = &evaluation->position;
  const char *function = position->source->function ? position->source->function : "";
  g_autofree char *scope = name_scope(function);
  if (!class) class = scope;
  const Frame *innermost = position->frame ? first_outside_c_library(position->stack) : NULL;
  bind(evaluation, &storage->function, "function",
       value_from_text(inspector, function, strlen(function)));
  bind(evaluation, &storage->class, "class",
       value_from_text(inspector, class, class ? strlen(class) : 0));
  bind(evaluation, &storage->frame, "frame",
       value_from_size(inspector, position->frame ? position_number(*position) : 0));
  bind(evaluation, &storage->innermost, "innermost",
       value_from_bool(inspector, position->frame == innermost));
}
