/* Which native frames a [frames] block is about, and what its expressions know of them. */
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "profile_private.h"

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

const char *frame_class_by_vtable(const Block *block, const Evaluation *evaluation) {
  enum { MOST_OBJECTS = 1000 };
  Inspector *inspector = evaluation->inspector;
  const Site *site = evaluation->position.frame->site;
  const Framework *framework = evaluation->layout_data;
  const Entry *objects = block_entry(block, "objects");
  if (!objects || evaluation->position.source->function || !site->row ||
      !g_ptr_array_find(framework->modules, site->module, NULL))
    return NULL;
  uint64_t entry = debug_info_unwind_entry(inspector_debug_info(inspector), site->address);
  uint64_t slot =
      block_text(block, "slot") ? g_ascii_strtoull(block_text(block, "slot"), NULL, 10) : 0;
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  value_list_items(inspector, expr_evaluate(objects->expr, evaluation), MOST_OBJECTS, items);
  const char *name = NULL;
  for (guint i = 0; i < items->len; i++) {
    DynamicClass class;
    uint64_t function = 0;
    if (dynamic_class_at(inspector,
                         value_dereference(inspector, g_array_index(items, Value, i)).address,
                         &class) ||
        process_read_word(inspector_process(inspector), class.vtable + slot * WORD_SIZE,
                          &function) ||
        function != entry)
      continue;
    /* Two classes may share the function, by inheritance or because the linker folded it. */
    if (name && strcmp(name, class.name) != 0) return "one of several classes";
    name = class.name;
  }
  return name;
}

static void bind(Evaluation *evaluation, Binding *storage, const char *name, Value value) {
  *storage = (Binding){name, value, .outer = evaluation->bindings};
  evaluation->bindings = storage;
}

void bind_frame(Evaluation *evaluation, FrameBindings *storage, const char *class) {
  Inspector *inspector = evaluation->inspector;
  const Position *position = &evaluation->position;
  const char *function = position->source->function ? position->source->function : "";
  g_autofree char *scope = name_scope(function);
  if (!class) class = scope;
  const Frame *innermost =
      position->frame
          ? stack_frame_numbered(position->stack, stack_first_outside_runtime(position->stack))
          : NULL;
  bind(evaluation, &storage->function, "function",
       value_from_text(inspector, function, strlen(function)));
  bind(evaluation, &storage->class, "class",
       value_from_text(inspector, class, class ? strlen(class) : 0));
  bind(evaluation, &storage->frame, "frame",
       value_from_size(inspector, position->frame ? position_number(*position) : 0));
  bind(evaluation, &storage->innermost, "innermost",
       value_from_bool(inspector, position->frame == innermost));
}
