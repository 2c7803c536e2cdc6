#include "variables.h"

static bool may_show_strings(void *builder) { return builder_may_show(builder, PRIVATE_STRINGS); }

FormatOptions builder_format(Builder *builder, FormatLimits limits) {
  return (FormatOptions){limits, may_show_strings, builder};
}

/* A value as it is reported. Its text lies in the builder's scratch. */
typedef struct {
  const char *name, *type;
  FormatResult result;
  char *text;
} Reading;

static Reading read_value(Builder *builder, const char *name, Value value,
                          const FormatOptions *options) {
  GString *text = g_string_truncate(builder->scratch, 0);
  FormatResult result = value_format(builder->inspector, value, options, text);
  return (Reading){name, value.type ? type_name(value.type) : NULL, result, text->str};
}

static void put_reading(Builder *builder, json_t *entry, const Reading *reading) {
  put(entry, "type", builder_name(builder, reading->type));
  if (reading->result.absence)
    put(entry, "absent", builder_name(builder, absence_code(reading->result.absence)));
  else
    put(entry, "value", builder_text(builder, reading->text));
}

bool put_value(Builder *builder, json_t *entry, Value value, const FormatOptions *options) {
  Reading reading = read_value(builder, NULL, value, options);
  put_reading(builder, entry, &reading);
  return !reading.result.is_incomplete;
}

static guint hash_reading(const void *key) {
  const Reading *reading = key;
  return g_str_hash(reading->text) * 31 + g_direct_hash(reading->name);
}

static gboolean is_same_reading(const void *a, const void *b) {
  const Reading *left = a;
  const Reading *right = b;
  return left->name == right->name && left->type == right->type &&
         left->result.absence == right->result.absence && strcmp(left->text, right->text) == 0;
}

static void reading_destroy(void *reading) {
  g_free(((Reading *)reading)->text);
  g_free(reading);
}

/* Threads that run the same code have many values in common, and share their entries. */
static json_t *build_variable(Builder *builder, Reading reading) {
  if (!builder->variables)
    builder->variables = g_hash_table_new_full(hash_reading, is_same_reading, reading_destroy,
                                               (GDestroyNotify)json_decref);
  json_t *entry = g_hash_table_lookup(builder->variables, &reading);
  if (entry) return json_incref(entry);
  entry = json_object();
  put(entry, "name", builder_name(builder, reading.name));
  put_reading(builder, entry, &reading);
  reading.text = g_strdup(reading.text);
  g_hash_table_insert(builder->variables, g_memdup2(&reading, sizeof reading), entry);
  return json_incref(entry);
}

json_t *build_variables(Builder *builder, Position position, VariableSet set) {
  FormatOptions options =
      builder_format(builder, set == VARIABLES_LOCALS ? LIMITS_FOR_LOCALS : LIMITS_FOR_ARGUMENTS);
  size_t count = 0;
  const Variable *const *variables = scope_variables(position.source->scope, set, &count);
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++) {
    Value value = value_of_variable(builder->inspector, position, variables[i]);
    json_array_append_new(
        list,
        build_variable(builder, read_value(builder, variable_name(variables[i]), value, &options)));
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
