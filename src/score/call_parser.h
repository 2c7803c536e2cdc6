/* The arguments of an annotation, which are written as Python literals. Nothing is evaluated. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
  const char *at;       /* NUL-terminated; after a mistake, where that is */
  const json_t *labels; /* line numbers by name; if NULL, every ref() gives 1 */
  unsigned nesting;
  bool uses_address; /* address('name') was seen, and read as None */
  char *mistake;     /* the caller frees it */
} CallParser;

/* Reads "(...)", and adds to an array of positional and an object of named arguments. Tuples become
 * arrays, and a number with a fraction becomes its text. */
bool call_parse(CallParser *parser, json_t *positional, json_t *named);

/* A string, number or boolean as Python prints it, or NULL. The caller frees it. */
char *literal_text(const json_t *literal);

static inline size_t identifier_length(const char *text) {
  return strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
}
