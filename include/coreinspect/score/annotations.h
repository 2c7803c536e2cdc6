/* What the annotations of LLVM's Dexter, in the comments of a source file, expect of a stop. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum {
  EXPECT_VALUE,
  EXPECT_TYPE,
  EXPECT_STATE,
  EXPECT_UNREACHABLE,
  EXPECT_STEPS, /* more than one stop can show */
} AnnotationKind;

typedef struct {
  AnnotationKind kind;
  const char *command; /* such as "DexExpectWatchValue" */
  char *path;          /* where it is written */
  unsigned line;
  char *source; /* the file that it is about */
  unsigned from_line, to_line;
  char *expression, *expected; /* of a watch */
  double float_range;          /* below 0 if not given */
  /* EXPECT_STATE: [{"location": {path, lineno, column}, "watches": {EXPRESSION: {ATTRIBUTE}}}].
   * Every part is optional; "value" and "type_name" are strings, other attributes booleans. */
  json_t *frames;
  bool must_not_match;
  const char *why_skipped; /* EXPECT_STEPS */
} Annotation;

/* An empty array of Annotation. */
GPtrArray *annotations_create(void);

/* Adds the annotations in `text`. An error names the line. */
bool annotations_parse(GPtrArray *annotations, const char *path, const char *text, GError **error);

/* Those of all the files. Fails if a file has none, or if none can be checked at a stop. */
GPtrArray *annotations_load(char *const *paths, GError **error);
