#pragma once

#include "inspector.h"

typedef struct {
  Inspector *inspector;
  const FormatOptions *options;
  GString *out;
  unsigned parts_left, nesting;
  bool is_base;      /* the next value is a base of the object around it */
  bool is_following; /* inside what a smart pointer or a reference member leads to */
  bool is_incomplete;
} Formatter;

/* Each appends the value, or appends nothing and returns why. */
Absence format_scalar(Formatter *formatter, Value value);
Absence format_text(Formatter *formatter, Value value);
Absence format_by_letter(Formatter *formatter, Value value);

void append_digits(GString *out, WideWord number, unsigned base, unsigned fewest);
void append_integer(GString *out, WideWord number, bool is_signed);
