#include "call.h"

#include "coreinspect/value/container.h"

Value argument(const Call *call, guint index) {
  return expr_evaluate(operand(call->expr, index), call->evaluation);
}

Value argument_with(const Call *call, const char *name, Value value, uint64_t position) {
  Evaluation inner = *call->evaluation;
  Binding index = {"index", value_from_size(call->inspector, position), .outer = inner.bindings};
  Binding binding = {name, value, .outer = &index};
  inner.bindings = &binding;
  return expr_evaluate(operand(call->expr, 1), &inner);
}

Value list_result(const Call *call, const GArray *items, Absence gap) {
  if (gap && !items->len) return value_absent(NULL, gap);
  Value list = value_from_list(call->inspector, (const Value *)(void *)items->data, items->len);
  list.gap = gap;
  return list;
}

bool as_number(const Call *call, Value value, uint64_t *number, Value *failure) {
  Absence absence = value_integer(call->inspector, value, number);
  *failure = value_unusable(call->inspector, value, absence, "an integer");
  return !absence;
}

bool as_text(const Call *call, Value value, GString *text, Value *failure) {
  Range source;
  Absence absence = value_text(call->inspector, value, LONGEST_TEXT, text, &source);
  *failure = value_unusable(call->inspector, value, absence, "text");
  return !absence;
}

bool as_items(const Call *call, Value value, GArray *items, Absence *gap, Value *failure) {
  uint64_t *steps = call->evaluation->steps_left;
  guint before = items->len;
  *gap = value_list_items(call->inspector, value,
                          MIN(LONGEST_LIST - before, steps ? *steps : LONGEST_LIST), items);
  if (steps) *steps -= MIN(*steps, items->len - before);
  *failure = value_unusable(call->inspector, value, *gap, "a container");
  return !*gap || items->len > before;
}

static const Builtin *find_builtin(const char *name) {
  static const Builtin *const tables[] = {general_builtins, object_builtins, search_builtins,
                                          habit_builtins};
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
    for (const Builtin *builtin = tables[i]; builtin->name; builtin++)
      if (strcmp(builtin->name, name) == 0) return builtin;
  return NULL;
}

bool builtin_exists(const char *name) { return find_builtin(name); }

const char *builtin_check_arity(const char *name, guint count) {
  const Builtin *builtin = find_builtin(name);
  return builtin && (count < builtin->fewest || count > builtin->most) ? builtin->usage : NULL;
}

Value builtin_call(const Expr *expr, const Evaluation *evaluation) {
  Call call = {expr, evaluation, evaluation->inspector,
               expr->operands->len ? expr_evaluate(operand(expr, 0), evaluation) : (Value){0}};
  return call.first.absence == ABSENT_INVALID ? call.first : find_builtin(expr->text)->run(&call);
}
