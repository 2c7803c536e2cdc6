/* Evaluation by types alone. Every branch and every body is visited once, whatever the values. */
#include "coreinspect/value/container.h"
#include "tree.h"

/* Stands for a result whose type cannot be told without values; nothing done to it is a mistake. */
static const Value unknown = {.absence = ABSENT_EMPTY};

Value value_sample_element(Inspector *inspector, Value list) {
  if (list.form == VALUE_LIST) return list.size ? list.items[0] : unknown;
  g_auto(Container) container;
  container_open(&container, inspector,
                 value_absent(value_referent(inspector, list).type, ABSENT_EMPTY));
  Value entry[] = {value_absent(container.element, ABSENT_EMPTY),
                   value_absent(container.mapped, ABSENT_EMPTY)};
  return container.kind == CONTAINER_MAP ? value_from_list(inspector, entry, 2) : entry[0];
}

/* The first mistake among the operands from `first` on, or else `result`. */
static Value check_operands(const Expr *expr, const Evaluation *evaluation, guint first,
                            Value result) {
  for (guint i = first; i < expr->operands->len && result.absence != ABSENT_INVALID; i++) {
    Value value = expr_evaluate(operand(expr, i), evaluation);
    if (value.absence == ABSENT_INVALID) return value;
  }
  return result;
}

static bool take_first(const SourceFrame *function, void *found) {
  *(const SourceFrame **)found = function;
  return true;
}

static Value check_call(const Expr *call, const Evaluation *evaluation) {
  Inspector *inspector = evaluation->inspector;
  /* These need a frame, which may be any. */
  if (!call->operands->len || is_operator(call, "inner") || is_operator(call, "outer"))
    return unknown;
  Value first = expr_evaluate(operand(call, 0), evaluation);
  if (first.absence == ABSENT_INVALID) return first;
  Evaluation inner = *evaluation;
  Value element = value_sample_element(inspector, first);
  Binding index = {"index", value_from_size(inspector, 0), .outer = inner.bindings};
  Binding binding = {"it", element, .outer = &index};
  inner.bindings = &binding;
  if (is_operator(call, "caller")) {
    if (!first.text || !debug_info_find_functions(inspector_debug_info(inspector), inner.module,
                                                  first.text, take_first, &inner.position.source))
      return unknown;
    return expr_evaluate(operand(call, 1), &inner);
  }
  if (is_operator(call, "frames")) return unknown;
  if (is_operator(call, "recognise")) {
    if (first.form == VALUE_TEXT && first.text)
      evaluation->check_layout(evaluation->layout_data, first.text);
    Value symbol = expr_evaluate(operand(call, call->operands->len - 1), evaluation);
    return symbol.type ? symbol : unknown;
  }
  if (is_operator(call, "chain")) {
    binding = (Binding){"node", first, .outer = &index};
    return check_operands(call, &inner, 1, value_from_list(inspector, &first, 1));
  }
  if (is_operator(call, "map")) {
    Value mapped = expr_evaluate(operand(call, 1), &inner);
    return mapped.absence == ABSENT_INVALID ? mapped : value_from_list(inspector, &mapped, 1);
  }
  if (is_operator(call, "array")) element = value_dereference(inspector, first);
  bool gives_list =
      is_operator(call, "filter") || is_operator(call, "reverse") || is_operator(call, "array");
  bool gives_element = is_operator(call, "first") || is_operator(call, "last");
  return check_operands(call, is_operator(call, "filter") ? &inner : evaluation, 1,
                        gives_list      ? value_from_list(inspector, &element, 1)
                        : gives_element ? element
                                        : unknown);
}

bool check_node(const Expr *expr, const Evaluation *evaluation, Value *result) {
  switch (expr->kind) {
    case EXPR_CALL: *result = check_call(expr, evaluation); return true;
    case EXPR_TEMPLATE: *result = check_operands(expr, evaluation, 0, unknown); return true;
    case EXPR_CONDITIONAL:
      *result = check_operands(expr, evaluation, 0, expr_evaluate(operand(expr, 1), evaluation));
      return true;
    case EXPR_INDEX: {
      Value list = expr_evaluate(operand(expr, 0), evaluation);
      if (list.absence == ABSENT_INVALID || has_kind(list, TYPE_POINTER)) return false;
      Value element = value_sample_element(evaluation->inspector, list);
      bool is_pair = list.form == VALUE_LIST && list.size == 2 && operand(expr, 1)->number < 2;
      *result = is_pair                      ? list.items[operand(expr, 1)->number]
                : element.form == VALUE_LIST ? element.items[1]
                                             : element;
      *result = check_operands(expr, evaluation, 1, *result);
      return true;
    }
    case EXPR_BINARY:
      *result = expr_evaluate(operand(expr, 0), evaluation);
      if (is_operator(expr, "??")) {
        Value right = result->absence == ABSENT_INVALID
                          ? expr_evaluate(operand(expr, 1), evaluation)
                          : *result;
        if (right.absence != ABSENT_INVALID) *result = right;
      } else {
        *result = check_operands(expr, evaluation, 1, *result);
        if (result->absence != ABSENT_INVALID && !has_kind(*result, TYPE_POINTER))
          *result = unknown;
      }
      return true;
    default: return false;
  }
}
