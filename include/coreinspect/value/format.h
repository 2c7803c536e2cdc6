/* Values as text. */
#pragma once

#include "coreinspect/value/value.h"

typedef struct {
  unsigned depth;    /* of aggregates that are opened */
  unsigned elements; /* of each container */
  unsigned parts;    /* of the whole value */
  unsigned characters;
} FormatLimits;

#define LIMITS_FOR_ARGUMENTS ((FormatLimits){1, 4, 5, 64})
#define LIMITS_FOR_LOCALS ((FormatLimits){3, 16, 48, 200})
#define LIMITS_FOR_PRINT ((FormatLimits){24, 1000, 100000, 1 << 16})

typedef struct {
  FormatLimits limits;
  /* Asked before each string, byte array, and number that reads as text. NULL allows all. */
  bool (*may_show_text)(void *data);
  void *data;
} FormatOptions;

typedef struct {
  Absence absence;    /* if nothing of the value could be read; no text is appended then */
  bool is_incomplete; /* a part is absent, or a limit was reached */
} FormatResult;

FormatResult value_format(Inspector *inspector, Value value, const FormatOptions *options,
                          GString *out);

/* Lets profiles say how a type reads. A hook returns false to leave the object to the default. */
typedef struct {
  void *data;
  bool (*summarize)(void *data, Value object, const FormatOptions *options, GString *out);
  bool (*list_items)(void *data, Value object, Value *items);
} TypeHooks;

void inspector_set_type_hooks(Inspector *inspector, TypeHooks hooks);
