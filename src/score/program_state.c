#include "program_state.h"

#include "call_parser.h"

#include <string.h>

#include "coreinspect/base/error.h"

/* A key that is misspelled would otherwise match anything. `known` is separated by ", ". */
static bool check_keys(json_t *dictionary, const char *what, const char *known, GError **error) {
  if (!json_is_object(dictionary)) return fail(error, "%s must be a dictionary", what);
  g_auto(GStrv) keys = g_strsplit(known, ", ", -1);
  const char *key = NULL;
  json_t *value = NULL;
  void *next = NULL;
  json_object_foreach_safe(dictionary, next, key, value) {
    if (!g_strv_contains((const char *const *)keys, key))
      return fail(error, "%s has no '%s'; it may have %s", what, key, known);
    if (json_is_null(value)) json_object_del(dictionary, key);
  }
  return true;
}

static bool check_location(json_t *location, GError **error) {
  if (!check_keys(location, "a location", "path, lineno, column", error)) return false;
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(location, key, value) {
    bool is_path = strcmp(key, "path") == 0;
    if (is_path ? !json_is_string(value) : !json_is_integer(value))
      return fail(error, "'%s' must be a %s", key, is_path ? "string" : "number");
  }
  return true;
}

static bool normalize_watch(json_t *watch, GError **error) {
  if (!check_keys(watch, "a watch",
                  "value, type_name, could_evaluate, is_optimized_away, is_irretrievable", error))
    return false;
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(watch, key, value) {
    bool is_text = strcmp(key, "value") == 0 || strcmp(key, "type_name") == 0;
    g_autofree char *text = literal_text(value);
    if (is_text ? !text : !json_is_boolean(value))
      return fail(error, "'%s' must be %s", key,
                  is_text ? "a string or a number" : "True or False");
    if (is_text) json_object_set_new(watch, key, json_string_nocheck(text));
  }
  return true;
}

static bool normalize_frame(json_t *frame, GError **error) {
  if (!check_keys(frame, "a frame", "function, is_inlined, location, watches", error)) return false;
  json_t *location = json_object_get(frame, "location");
  json_t *watches = json_object_get(frame, "watches");
  if (location && !check_location(location, error)) return false;
  if (watches && !json_is_object(watches)) return fail(error, "'watches' must be a dictionary");
  const char *expression = NULL;
  json_t *watch = NULL;
  json_object_foreach(watches, expression, watch) {
    if (!json_is_object(watch))
      json_object_set_new_nocheck(watches, expression, watch = json_pack("{sO}", "value", watch));
    if (!normalize_watch(watch, error)) return false;
  }
  return true;
}

json_t *program_state_read(json_t *state, GError **error) {
  if (!check_keys(state, "the state", "frames", error)) return NULL;
  json_t *frames = json_object_get(state, "frames");
  if (!json_array_size(frames)) {
    (void)fail(error, "'frames' must be a list of one or more dictionaries");
    return NULL;
  }
  for (size_t i = 0; i < json_array_size(frames); i++)
    if (!normalize_frame(json_array_get(frames, i), error)) return NULL;
  return json_incref(frames);
}
