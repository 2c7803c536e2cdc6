#pragma once

#include "private.h"

typedef struct {
  Reader *reader;
  const FormatOptions *options;
  GString *out;
  unsigned depth, parts;
  bool is_in_instance;
  bool is_cut;
} Formatter;

/* format_scalar.c: false for a class that holds other objects, or is not built in. */
bool format_scalar_object(Formatter *formatter, ClassKind kind, uint64_t object);
