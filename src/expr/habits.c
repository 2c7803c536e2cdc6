/* Built-ins that stand for what gdb's users call: the standard library's accessors, which are
 * answered without running them, and gdb's own functions on strings. */
#include "call.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/container.h"

static Value address_of_elements(const Call *call, const Container *container) {
  return container->inner.form == VALUE_IN_MEMORY
             ? value_from_integer(call->inspector, type_pointer_to(container->element),
                                  container->inner.address)
             : value_absent(NULL, ABSENT_UNSUPPORTED);
}

static Value end_of(const Call *call, Container *container, bool is_last) {
  if (is_last && container->at && container->count)
    container_skip_to(container, container->count - 1);
  Value element =
      value_invalid(call->inspector, "it is empty, so it has no %s()", call->expr->text);
  while (container_next(container, &element, NULL) && is_last) continue;
  return container->absence ? value_absent(container->element, container->absence) : element;
}

/* A stack gives out its last element first, and a priority queue its first. */
static bool is_stack(Type *type) {
  return g_str_has_prefix(name_last_component(type_class_name(type)), "stack<");
}

/* A class of the program's own may mean anything by these names. */
static Value call_accessor(const Call *call) {
  Value object = value_referent(call->inspector, call->first);
  if (object.absence) return object;
  g_auto(Container) container;
  container_open(&container, call->inspector, object);
  ContainerKind kind = object.type && g_str_has_prefix(type_class_name(object.type), "std::")
                           ? container.kind
                           : CONTAINER_NONE;
  const Expr *method = call->expr;
  if (kind == CONTAINER_WRAPPER && is_operator(method, "has_value") &&
      (!container.absence || container.absence == ABSENT_EMPTY))
    return value_from_bool(call->inspector, !container.absence);
  if (kind && container.absence) return value_absent(NULL, container.absence);
  bool is_string = kind == CONTAINER_STRING;
  bool is_sequence = is_string || kind == CONTAINER_SEQUENCE;
  if (is_sequence && (is_operator(method, "front") || is_operator(method, "back")))
    return end_of(call, &container, is_operator(method, "back"));
  if (is_sequence && is_operator(method, "top"))
    return end_of(call, &container, is_stack(object.type));
  if ((is_sequence || kind == CONTAINER_MAP) && is_operator(method, AT_METHOD))
    return value_element(call->inspector, object, argument(call, 1));
  if ((kind == CONTAINER_POINTER && is_operator(method, "get")) ||
      (kind == CONTAINER_WRAPPER &&
       is_operator(method, container.is_transparent ? "load" : "value")))
    return container.inner;
  if (is_string && is_operator(method, "length"))
    return value_from_size(call->inspector, container.count);
  if ((is_string && is_operator(method, "c_str")) ||
      (kind && container.is_contiguous && is_operator(method, "data")))
    return address_of_elements(call, &container);
  if ((is_sequence || kind == CONTAINER_MAP) && is_operator(method, "empty")) {
    bool has_any = false;
    Absence absence = value_truth(call->inspector, object, &has_any);
    return absence ? value_absent(NULL, absence) : value_from_bool(call->inspector, !has_any);
  }
  return value_invalid(call->inspector, "%s() of %s would have to run; print its members instead",
                       method->text, object.type ? type_name(object.type) : "this");
}

static Value call_strlen(const Call *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  Value failure;
  return as_text(call, call->first, text, &failure)
             ? value_from_size(call->inspector, strlen(text->str))
             : failure;
}

static Value call_streq(const Call *call) {
  g_autoptr(GString) left = g_string_new(NULL);
  g_autoptr(GString) right = g_string_new(NULL);
  Value failure;
  return as_text(call, call->first, left, &failure) &&
                 as_text(call, argument(call, 1), right, &failure)
             ? value_from_bool(call->inspector, strcmp(left->str, right->str) == 0)
             : failure;
}

const Builtin habit_builtins[] = {
    {AT_METHOD, "CONTAINER.at(KEY)", 2, 2, call_accessor},
    {"back", "CONTAINER.back()", 1, 1, call_accessor},
    {"c_str", "STRING.c_str()", 1, 1, call_accessor},
    {"data", "CONTAINER.data()", 1, 1, call_accessor},
    {"empty", "CONTAINER.empty()", 1, 1, call_accessor},
    {"front", "CONTAINER.front()", 1, 1, call_accessor},
    {"get", "POINTER.get()", 1, 1, call_accessor},
    {"has_value", "OPTIONAL.has_value()", 1, 1, call_accessor},
    {"length", "STRING.length()", 1, 1, call_accessor},
    {"load", "ATOMIC.load()", 1, 1, call_accessor},
    {"top", "STACK.top()", 1, 1, call_accessor},
    {"value", "OPTIONAL.value()", 1, 1, call_accessor},
    {"$_strlen", "$_strlen(TEXT)", 1, 1, call_strlen},
    {"$_streq", "$_streq(TEXT, TEXT)", 2, 2, call_streq},
    {0},
};

bool builtin_is_accessor(const char *name) {
  for (const Builtin *builtin = habit_builtins; builtin->name; builtin++)
    if (strcmp(builtin->name, name) == 0) return builtin->run == call_accessor;
  return strcmp(name, "size") == 0;
}
