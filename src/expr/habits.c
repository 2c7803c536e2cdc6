/* Built-ins that stand for what gdb's users call: the standard library's accessors, which are
 * answered without running them, and gdb's own functions on strings. */
#include "call.h"
#include "coreinspect/value/container.h"

static Value address_of_elements(const Call *call, const Container *container) {
  return container->inner.form == VALUE_IN_MEMORY
             ? value_from_integer(call->inspector, type_pointer_to(container->element),
                                  container->inner.address)
             : value_absent(NULL, ABSENT_UNSUPPORTED);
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
  if (kind && container.absence) return value_absent(NULL, container.absence);
  const Expr *method = call->expr;
  bool is_string = kind == CONTAINER_STRING;
  if ((kind == CONTAINER_POINTER && is_operator(method, "get")) ||
      (kind == CONTAINER_WRAPPER &&
       is_operator(method, container.is_transparent ? "load" : "value")))
    return container.inner;
  if (is_string && is_operator(method, "length"))
    return value_from_size(call->inspector, container.count);
  if ((is_string && is_operator(method, "c_str")) ||
      (kind && container.is_contiguous && is_operator(method, "data")))
    return address_of_elements(call, &container);
  if ((is_string || kind == CONTAINER_SEQUENCE || kind == CONTAINER_MAP) &&
      is_operator(method, "empty")) {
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
    {"c_str", "STRING.c_str()", 1, 1, call_accessor},
    {"data", "CONTAINER.data()", 1, 1, call_accessor},
    {"empty", "CONTAINER.empty()", 1, 1, call_accessor},
    {"get", "POINTER.get()", 1, 1, call_accessor},
    {"length", "STRING.length()", 1, 1, call_accessor},
    {"load", "ATOMIC.load()", 1, 1, call_accessor},
    {"value", "OPTIONAL.value()", 1, 1, call_accessor},
    {"$_strlen", "$_strlen(TEXT)", 1, 1, call_strlen},
    {"$_streq", "$_streq(TEXT, TEXT)", 2, 2, call_streq},
    {0},
};

bool builtin_is_accessor(const char *name) {
  for (const Builtin *builtin = habit_builtins; builtin->name; builtin++)
    if (strcmp(builtin->name, name) == 0) return builtin->run == call_accessor;
  return false;
}
