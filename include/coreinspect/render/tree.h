/* Reading a report. A key that is missing or has another type reads as nothing. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

static inline const char *get_string(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static inline const char *get_string_or(const json_t *object, const char *key, const char *other) {
  const char *value = get_string(object, key);
  return value ? value : other;
}

static inline const char *string_or_empty(const json_t *value) {
  return json_is_string(value) ? json_string_value(value) : "";
}

static inline bool has_value(const json_t *object, const char *key, const char *value) {
  return strcmp(get_string_or(object, key, ""), value) == 0;
}

static inline long long get_integer(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

static inline bool get_flag(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare. */
/* Declares `item`, and its index as `item_index`. */
#define FOR_EACH_IN(item, array)                                                       \
  for (const json_t *item##_array = (array), *item = item##_array; item; item = NULL)  \
    for (size_t item##_index = 0; (item = json_array_get(item##_array, item##_index)); \
         item##_index++)
#define FOR_EACH_ITEM(item, object, key) FOR_EACH_IN (item, json_object_get(object, key))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline size_t count_items(const json_t *object, const char *key) {
  return json_array_size(json_object_get(object, key));
}
