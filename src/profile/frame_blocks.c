/* Which frames a [frames] block is about. */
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
  return (evaluation->runtime_frame.model != NULL) == block_says(block, "interpreted", "yes") &&
         any_name_matches(block_entry(block, "function")->words,
                          evaluation->position.source->function) &&
         (!derives || is_method_of(evaluation, derives->words));
}
