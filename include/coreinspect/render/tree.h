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

static inline bool has_value(const json_t *object, const char *key, const char *value) {
  return strcmp(get_string_or(object, key, ""), value) == 0;
}

static inline long long get_integer(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

static inline bool get_flag(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

typedef struct {
  const json_t *array;
  size_t next;
} Items;

/* for (Items items = items_of(...); next_item(&items, &item);) */
static inline Items items_of(const json_t *object, const char *key) {
  return (Items){json_object_get(object, key), 0};
}

static inline bool next_item(Items *items, const json_t **item) {
  *item = json_array_get(items->array, items->next++);
  return *item;
}

static inline size_t count_items(const json_t *object, const char *key) {
  return json_array_size(json_object_get(object, key));
}
