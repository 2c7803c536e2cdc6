/* A type written out as its definition, as gdb's ptype does. */
#pragma once

#include "coreinspect/debuginfo/type.h"

enum { OUTLINE_MOST_LINES = 20000 };

typedef struct {
  uint64_t bit_offset; /* this and the size may be SIZE_UNKNOWN */
  bool is_bit_field;
  uint64_t size;
  char *text;
} OutlineLine;

/* OutlineLine. The layout has holes, and the members of members, in place of methods. The caller
 * frees the array. */
GArray *type_outline(Type *type, const char *prefix, bool with_layout);
