#pragma once

#include "inspector.h"

typedef struct {
  Inspector *inspector;
  const FormatOptions *options;
  GString *out;
  unsigned parts_left, nesting;
  bool is_base;      /* the next value is a base of the object around it */
  bool is_following; /* inside what a smart pointer or a reference member leads to */
  bool is_in_static; /* a static member may be of its own class, so its statics are not shown */
  bool is_incomplete;
} Formatter;

/* Each appends the value, or appends nothing and returns why. */
Absence format_scalar(Formatter *formatter, Value value);
Absence format_text(Formatter *formatter, Value value);
Absence format_by_letter(Formatter *formatter, Value value);

/* text.c: as value_text, but all of an array of characters, less one NUL at its very end. */
Absence array_text(Inspector *inspector, Value array, size_t limit, GString *out, Range *source);
/* Whether an array has anything but zeros beyond what value_text gives. */
bool array_has_more_than_text(Inspector *inspector, Value array);

void append_digits(GString *out, WideWord number, unsigned base, unsigned fewest);
void append_integer(GString *out, WideWord number, bool is_signed);
