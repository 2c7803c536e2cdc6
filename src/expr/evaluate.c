#include "coreinspect/base/text.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "tree.h"

enum { MAX_DEFINITION_DEPTH = 32 };

Value value_unusable(Inspector *inspector, Value operand, Absence absence, const char *wanted) {
  if (operand.absence) return operand;
  if (absence != ABSENT_INVALID) return value_absent(NULL, absence);
  const char *class = value_is_object(operand) ? value_class_name(inspector, operand) : NULL;
  return value_invalid(inspector, "%s is not %s",
                       class                        ? class
                       : operand.type               ? type_name(operand.type)
                       : operand.form == VALUE_TEXT ? "text"
                                                    : "a list",
                       wanted);
}

Absence value_truth(Inspector *inspector, Value value, bool *truth) {
  *truth = false;
  value = value_referent(inspector, value);
  if (value.absence) return value.absence == ABSENT_EMPTY ? PRESENT : value.absence;
  if (value.form == VALUE_TEXT || value.form == VALUE_POINTS_TO) {
    *truth = value.size || value.form == VALUE_POINTS_TO;
    return PRESENT;
  }
  g_auto(Container) container;
  container_open(&container, inspector, value);
  if (container.absence) return container.absence == ABSENT_EMPTY ? PRESENT : container.absence;
  if (value_is_object(value) && value.model->number(value).absence == ABSENT_INVALID) {
    *truth = container.kind ? container.count != 0 : !value.model->is_nothing(value);
    return PRESENT;
  }
  Value element;
  if (container.kind == CONTAINER_POINTER || container.is_transparent) {
    value = container.inner;
  } else if (container.kind != CONTAINER_NONE) {
    *truth = container.kind == CONTAINER_WRAPPER || container_next(&container, &element, NULL);
    return container.absence;
  }
  long double number = 0;
  Absence absence = value_real(inspector, value, &number);
  *truth = number != 0;
  return absence;
}

bool value_is_true(Inspector *inspector, Value value) {
  bool truth = false;
  return !value_truth(inspector, value, &truth) && truth;
}

static Value find_in_map(Inspector *inspector, Container *map, Value key) {
  for (Value own, mapped; container_next(map, &own, &mapped);) {
    Value is_equal = apply_binary(inspector, "==", own, key);
    if (is_equal.absence) return is_equal;
    if (value_is_true(inspector, is_equal)) return mapped;
  }
  return map->absence ? value_absent(map->mapped, map->absence)
                      : value_invalid(inspector, "the map has no such key");
}

Value value_element(Inspector *inspector, Value sequence, Value key) {
  sequence = value_referent(inspector, sequence);
  if (sequence.absence == ABSENT_INVALID || key.absence) return sequence.absence ? sequence : key;
  g_auto(Container) container;
  container_open(&container, inspector, sequence);
  if (container.kind == CONTAINER_MAP) return find_in_map(inspector, &container, key);
  if (container.kind == CONTAINER_POINTER || container.kind == CONTAINER_WRAPPER)
    return value_element(inspector, container.inner, key);
  uint64_t index = 0;
  Absence absence = value_integer(inspector, key, &index);
  if (absence) return value_unusable(inspector, key, absence, "an index");
  if (has_kind(sequence, TYPE_POINTER)) return value_pointee(inspector, sequence, (int64_t)index);
  if (value_is_object(sequence) && (int64_t)index < 0 && -index <= container.count)
    index += container.count;
  if (container.kind == CONTAINER_NONE || (value_is_object(sequence) && !container.at))
    return value_unusable(inspector, sequence, ABSENT_INVALID,
                          "an array, a pointer or a container");
  /* An array of no or one element at the end of a struct is as long as its allocation. */
  if (has_kind(sequence, TYPE_ARRAY) && container.count <= 1) container.count = SIZE_UNKNOWN;
  container_skip_to(&container, index);
  Value element;
  if (container_next(&container, &element, NULL)) return element;
  if (container.absence) return value_absent(container.element, container.absence);
  return value_invalid(inspector,
                       "index %" G_GINT64_FORMAT " is outside the %" G_GUINT64_FORMAT " elements",
                       (int64_t)index, container.count);
}

static Value evaluate_type(const Expr *expr, const Evaluation *evaluation) {
  Type *type = lookup_type(expr->text, evaluation);
  return type ? value_at(type, 0)
              : value_invalid(evaluation->inspector, "there is no type %s", expr->text);
}

static Value derive_type(const Expr *expr, const Evaluation *evaluation) {
  Value base = expr_evaluate(operand(expr, 0), evaluation);
  /* A value that is lost still has its type. */
  if (is_operator(expr, "typeof") && base.absence != ABSENT_INVALID)
    return base.type ? value_at(base.type, 0)
                     : value_invalid(evaluation->inspector, "this has no known type");
  if (base.absence) return base;
  switch (*expr->text) {
    case '*': return value_at(type_pointer_to(base.type), 0);
    case '&':
      return value_at(has_kind(base, TYPE_REFERENCE) ? base.type : type_reference_to(base.type), 0);
    case '[': return value_at(type_array_of(base.type, expr->number), 0);
    default: return value_at(type_function_of(base.type, expr->text), 0);
  }
}

/* A definition sees only its parameters and the definitions before it, so none can recur. */
static Value evaluate_definition(const Expr *use, const Binding *definition,
                                 const Evaluation *evaluation) {
  enum { MOST_PARAMETERS = 8 };
  guint count = definition->parameters ? g_strv_length(definition->parameters) : 0;
  if (use->operands->len != count || count > MOST_PARAMETERS)
    return value_invalid(evaluation->inspector, "$%s takes %u arguments", use->text, count);
  if (evaluation->definition_depth == MAX_DEFINITION_DEPTH)
    return value_absent(NULL, ABSENT_OVER_BUDGET);
  Binding arguments[MOST_PARAMETERS];
  Evaluation inner = *evaluation;
  inner.bindings = definition->outer;
  inner.definition_depth++;
  for (guint i = 0; i < count; i++) {
    arguments[i] = (Binding){definition->parameters[i], expr_evaluate(operand(use, i), evaluation),
                             .outer = inner.bindings};
    inner.bindings = &arguments[i];
  }
  Value value = expr_evaluate(definition->body, &inner);
  /* The column of a mistake inside would be one of another line. */
  if (value.absence == ABSENT_INVALID && !g_str_has_prefix(value.text, "in $"))
    return value_invalid(evaluation->inspector, "in $%s: %s", use->text, value.text);
  value.column = 0;
  return value;
}

/* To a runtime's object, 'key' is text as "key" is. */
static Value evaluate_index(const Expr *expr, const Evaluation *evaluation) {
  Inspector *inspector = evaluation->inspector;
  Value container = expr_evaluate(operand(expr, 0), evaluation);
  const Expr *key = operand(expr, 1);
  if (!key->is_quoted || !value_is_object(container))
    return value_element(inspector, container, expr_evaluate(key, evaluation));
  const char *text = key->kind == EXPR_NUMBER ? (char[]){(char)key->number, '\0'} : key->text;
  return value_element(inspector, container, value_from_text(inspector, text, strlen(text)));
}

static Value evaluate_binding(const Expr *expr, const Evaluation *evaluation) {
  Inspector *inspector = evaluation->inspector;
  Suggestions suggestions = {.wanted = expr->text};
  for (const Binding *binding = evaluation->bindings; binding; binding = binding->outer)
    if (strcmp(binding->name, expr->text) == 0)
      return binding->body ? evaluate_definition(expr, binding, evaluation) : binding->value;
  Value fact;
  if (lookup_frame_fact(expr, evaluation, &fact) || lookup_dollar(expr->text, evaluation, &fact))
    return fact;
  for (const Binding *binding = evaluation->bindings; binding; binding = binding->outer)
    suggestions_offer(&suggestions, binding->name);
  g_autofree char *hint = suggestions_finish(&suggestions);
  return value_invalid(inspector, "there is no $%s here%s", expr->text, hint);
}

static Value alignment_of(Inspector *inspector, Value value) {
  if (value.absence == ABSENT_INVALID) return value;
  Type *type = value.type;
  while (type && type_kind(type) == TYPE_ARRAY) type = type_target(type);
  return type && type_size(type) != SIZE_UNKNOWN
             ? value_from_size(inspector, type_alignment(value.type))
             : value_absent(NULL, ABSENT_NO_DEBUG_INFO);
}

static Value evaluate_unary(const Expr *expr, const Evaluation *evaluation) {
  Inspector *inspector = evaluation->inspector;
  Value value = value_referent(inspector, expr_evaluate(operand(expr, 0), evaluation));
  if (is_operator(expr, "alignof")) return alignment_of(inspector, value);
  if (!is_operator(expr, "sizeof")) return apply_unary(inspector, expr->text[0], value);
  if (value.absence == ABSENT_INVALID) return value;
  if (value.form == VALUE_TEXT && !value.absence && !value.gap)
    return value_from_size(inspector, value.size + 1);
  uint64_t size = value.type ? type_size(value.type) : SIZE_UNKNOWN;
  return size == SIZE_UNKNOWN
             ? value_absent(
                   NULL, has_kind(value, TYPE_ARRAY) ? ABSENT_OPTIMIZED_OUT : ABSENT_NO_DEBUG_INFO)
             : value_from_size(inspector, size);
}

/* A variable has an address before anyone knows whether there is anything at it. */
static bool is_absent(Inspector *inspector, Value value) {
  value = value_referent(inspector, value);
  return value.absence ||
         (value.form == VALUE_IN_MEMORY && (!value.type || value_probe(inspector, value)));
}

static Value evaluate_condition(const Expr *expr, const Evaluation *evaluation, bool *truth) {
  Value value = expr_evaluate(expr, evaluation);
  Absence absence = value_truth(evaluation->inspector, value, truth);
  return absence ? value_unusable(evaluation->inspector, value, absence, "true or false")
                 : value_from_bool(evaluation->inspector, *truth);
}

static Value evaluate_binary(const Expr *expr, const Evaluation *evaluation) {
  if (is_operator(expr, "&&") || is_operator(expr, "||")) {
    bool truth = false;
    Value left = evaluate_condition(operand(expr, 0), evaluation, &truth);
    if (left.absence || truth == is_operator(expr, "||")) return left;
    return evaluate_condition(operand(expr, 1), evaluation, &truth);
  }
  Value left = expr_evaluate(operand(expr, 0), evaluation);
  bool is_fallback = is_operator(expr, "??");
  /* What is over budget is there, so nothing may stand in for it. */
  if (is_fallback &&
      (left.absence == ABSENT_OVER_BUDGET || !is_absent(evaluation->inspector, left)))
    return left;
  Value right = expr_evaluate(operand(expr, 1), evaluation);
  if (is_operator(expr, "@")) return apply_repeat(evaluation->inspector, left, right);
  if (is_operator(expr, ".*") || is_operator(expr, "->*"))
    return apply_member_pointer(evaluation->inspector, left, right);
  if (!is_fallback) return apply_binary(evaluation->inspector, expr->text, left, right);
  /* "This thread never used it" says more than "there is no such name" does. */
  return right.absence == ABSENT_INVALID && left.absence != ABSENT_INVALID ? left : right;
}

static Value evaluate_node(const Expr *expr, const Evaluation *evaluation) {
  Inspector *inspector = evaluation->inspector;
  switch (expr->kind) {
    case EXPR_NUMBER: {
      Type *type = builtin_type(inspector, expr->text);
      /* The parser takes a long to have 64 bits. */
      if (type_size(type) == 4 && expr->number > (type_is_signed(type) ? INT32_MAX : UINT32_MAX))
        type = builtin_type(inspector, type_is_signed(type) ? "long long" : "unsigned long long");
      return value_from_integer(inspector, type, expr->number);
    }
    case EXPR_REAL:
      return apply_cast(inspector, builtin_type(inspector, expr->text),
                        value_from_real(inspector, builtin_type(inspector, "double"), expr->real));
    case EXPR_TEXT:
      return (Value){.form = VALUE_TEXT, .text = expr->text, .size = strlen(expr->text)};
    case EXPR_TEMPLATE: {
      g_autoptr(GString) text = g_string_new(NULL);
      Value failure = template_expand(expr, evaluation, text);
      if (failure.absence) return failure;
      Value result = value_from_text(inspector, text->str, text->len);
      result.gap = failure.gap;
      return result;
    }
    case EXPR_NAME: return lookup_name(expr, evaluation);
    case EXPR_BINDING: return evaluate_binding(expr, evaluation);
    case EXPR_MEMBER:
      return lookup_member(evaluation, expr_evaluate(operand(expr, 0), evaluation), expr->text);
    case EXPR_INDEX: return evaluate_index(expr, evaluation);
    case EXPR_CALL: return builtin_call(expr, evaluation);
    case EXPR_UNARY: return evaluate_unary(expr, evaluation);
    case EXPR_BINARY: return evaluate_binary(expr, evaluation);
    case EXPR_CONDITIONAL: {
      bool truth = false;
      Value condition = evaluate_condition(operand(expr, 0), evaluation, &truth);
      return condition.absence ? condition
                               : expr_evaluate(operand(expr, truth ? 1 : 2), evaluation);
    }
    case EXPR_TYPE: return evaluate_type(expr, evaluation);
    case EXPR_DERIVED_TYPE: return derive_type(expr, evaluation);
    case EXPR_CAST: break;
  }
  Value type = expr_evaluate(operand(expr, 0), evaluation);
  return type.absence ? type
                      : apply_spelled_cast(inspector, expr->text, type.type,
                                           expr_evaluate(operand(expr, 1), evaluation));
}

bool expr_is_cast(const Expr *expr) { return expr->kind == EXPR_CAST; }

Value expr_evaluate(const Expr *expr, const Evaluation *evaluation) {
  if (evaluation->steps_left && !*evaluation->steps_left)
    return value_absent(NULL, ABSENT_OVER_BUDGET);
  if (evaluation->steps_left) --*evaluation->steps_left;
  Value value;
  if (!evaluation->is_checking || !check_node(expr, evaluation, &value))
    value = evaluate_node(expr, evaluation);
  if (value.absence == ABSENT_INVALID && !value.text) value.text = "this cannot be evaluated";
  if (value.absence == ABSENT_INVALID && !value.column) value.column = expr->column;
  return value;
}

Absence template_append_value(const Evaluation *evaluation, Value value, GString *out,
                              Absence *gap) {
  enum { LONGEST_TEXT = 1024 };
  g_autoptr(GString) text = g_string_new(NULL);
  Range source;
  Absence end = value_text(evaluation->inspector, value, LONGEST_TEXT, text, &source);
  if (end == ABSENT_INVALID) {
    FormatResult result = value_format(evaluation->inspector, value, evaluation->format, text);
    if (format_gap(result, text->str)) *gap = ABSENT_OVER_BUDGET;
    g_string_append(out, text->str);
    return result.absence;
  }
  if (end && !text->len) return end;
  text_append_escaped(out, text->str, text->len, 0);
  if (end && value.form != VALUE_TEXT) g_string_append(out, "...");
  if (end) *gap = end;
  return PRESENT;
}

Value template_expand(const Expr *template, const Evaluation *evaluation, GString *out) {
  Value failure = {0};
  for (guint i = 0; i < template->operands->len; i++) {
    Value part = expr_evaluate(operand(template, i), evaluation);
    part.absence =
        part.absence ? part.absence : template_append_value(evaluation, part, out, &failure.gap);
    if (!part.absence) continue;
    absence_append(out, part.absence);
    if (!failure.absence || (part.absence == ABSENT_INVALID && failure.absence != ABSENT_INVALID))
      failure = part;
  }
  return failure;
}
