/* Finds the stretches of a stack that a reader can do without. */
#pragma once

#include "coreinspect/unwind/stack.h"

/* In real frames, not counting inlined calls. */
typedef struct {
  guint first, end;
  guint period; /* they repeat the `period` frames before `first`; 0 if they follow no cycle */
} Repetition;

/* Repetitions in order; `sites` are those of a stack's frames, innermost first. */
GArray *find_repetitions(const void *const *sites, guint count);
