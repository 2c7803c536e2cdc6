#include "variables.h"

static bool may_show_strings(void *builder) { return builder_may_show(builder, PRIVATE_STRINGS); }

FormatOptions builder_format(Builder *builder, FormatLimits limits) {
  return (FormatOptions){limits, may_show_strings, builder};
}

bool put_value(Builder *builder, json_t *entry, Value value, const FormatOptions *options) {
  put(entry, "type", value.type ? builder_name(builder, type_name(value.type)) : json_null());
  GString *text = g_string_truncate(builder->scratch, 0);
  FormatResult result = value_format(builder->inspector, value, options, text);
  if (result.absence)
    put(entry, "absent", builder_name(builder, absence_code(result.absence)));
  else
    put(entry, "value", builder_text(builder, text->str));
  return !result.is_incomplete;
}

json_t *build_variables(Builder *builder, Position position, VariableSet set) {
  FormatOptions options =
      builder_format(builder, set == VARIABLES_LOCALS ? LIMITS_FOR_LOCALS : LIMITS_FOR_ARGUMENTS);
  size_t count = 0;
  const Variable *const *variables = scope_variables(position.source->scope, set, &count);
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++) {
    json_t *entry = json_object();
    put(entry, "name", builder_name(builder, variable_name(variables[i])));
    put_value(builder, entry, value_of_variable(builder->inspector, position, variables[i]),
              &options);
    json_array_append_new(list, entry);
  }
  return list;
}

static json_t *build_mistake(Builder *builder, const char *message, const char *text,
                             size_t column) {
  g_autofree char *before = g_strndup(text, column - 1);
  return json_pack("{so sI}", "message", builder_text(builder, message), "column",
                   (json_int_t)g_utf8_strlen(before, -1) + 1);
}

json_t *build_expression(Builder *builder, Position position, const char *text, Value *result) {
  FormatOptions options = {.limits = LIMITS_FOR_PRINT};
  Evaluation evaluation = {builder->inspector, position, .format = &options,
                           .suggests_names = true};
  json_t *entry = json_pack("{so}", "expression", builder_text(builder, text));
  SyntaxError mistake;
  g_autoptr(Expr) expr = expr_parse(text, &evaluation, &mistake);
  g_autofree char *message = mistake.message;
  Value value = expr
                    ? expr_evaluate(expr, &evaluation)
                    : (Value){.absence = ABSENT_INVALID, .text = message, .column = mistake.column};
  put(entry, "complete", json_boolean(put_value(builder, entry, value, &options)));
  if (value.absence == ABSENT_INVALID)
    put(entry, "error", build_mistake(builder, value.text, text, value.column));
  /* A literal lives in the expression, which ends here. */
  *result = value.form == VALUE_TEXT ? value_from_text(builder->inspector, value.text, value.size)
                                     : value;
  return entry;
}
