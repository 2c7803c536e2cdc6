#include "reporter.h"

/* A value as it is reported. Its text lies in the reporter's scratch. */
typedef struct {
  const char *name, *type;
  FormatResult result;
  char *text;
} Reading;

static Reading read_value(Reporter *reporter, const char *name, Value value,
                          const FormatOptions *options) {
  GString *text = g_string_truncate(reporter->scratch, 0);
  FormatResult result = value_format(reporter->inspector, value, options, text);
  return (Reading){name, value.type ? type_name(value.type) : NULL, result, text->str};
}

void put_reading(Reporter *reporter, json_t *entry, json_t *type, Absence absence,
                 const char *text) {
  put(entry, "type", type);
  if (absence)
    put(entry, "absent", reporter_name(reporter, absence_code(absence)));
  else
    put(entry, "value", reporter_text(reporter, text));
}

void put_value(Reporter *reporter, json_t *entry, Value value, const FormatOptions *options) {
  Reading reading = read_value(reporter, NULL, value, options);
  put_reading(reporter, entry, reporter_name(reporter, reading.type), reading.result.absence,
              reading.text);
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
static json_t *build_variable(Reporter *reporter, Reading reading) {
  if (!reporter->variables)
    reporter->variables = g_hash_table_new_full(hash_reading, is_same_reading, reading_destroy,
                                                (GDestroyNotify)json_decref);
  json_t *entry = g_hash_table_lookup(reporter->variables, &reading);
  if (entry) return json_incref(entry);
  entry = json_object();
  put(entry, "name", reporter_name(reporter, reading.name));
  put_reading(reporter, entry, reporter_name(reporter, reading.type), reading.result.absence,
              reading.text);
  reading.text = g_strdup(reading.text);
  g_hash_table_insert(reporter->variables, g_memdup2(&reading, sizeof reading), entry);
  return json_incref(entry);
}

json_t *build_variables(Reporter *reporter, Position position, VariableSet set) {
  FormatOptions options = analysis_format(
      reporter->analysis, set == VARIABLES_LOCALS ? LIMITS_FOR_LOCALS : LIMITS_FOR_ARGUMENTS);
  json_t *list = json_array();
  FOR_EACH_VARIABLE (variable, position.source->scope, set) {
    Value value = value_of_variable(reporter->inspector, position, variable);
    json_array_append_new(
        list,
        build_variable(reporter, read_value(reporter, variable_name(variable), value, &options)));
  }
  return list;
}

json_t *build_locals(Reporter *reporter, LogicalFrame frame) {
  FormatOptions options = analysis_format(reporter->analysis, LIMITS_FOR_LOCALS);
  g_autoptr(GArray) locals =
      frame.runtime->language->locals(frame.runtime->state, frame.record, &options);
  json_t *list = json_array();
  FOR_EACH_ELEMENT (const Local, local, locals) {
    json_t *entry = json_pack("{so}", "name", reporter_text(reporter, local->name));
    put_reading(reporter, entry, reporter_text(reporter, local->type), local->absence,
                local->value);
    json_array_append_new(list, entry);
  }
  return list;
}
