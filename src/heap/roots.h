/* Where a search for pointers starts, and what those places are called. */
#pragma once

#include "coreinspect/heap/reach.h"
#include "coreinspect/lang/language.h"

typedef struct {
  Range range; /* empty for a thread's registers */
  RootKind kind;
  const Thread *thread;
  Module *module;        /* of thread-locals */
  bool may_be_untouched; /* if the core lacks it, nothing was ever written there */
  bool is_of_runtime;    /* globals of libc and its like */
  RuntimeGlobal global;  /* if it has a name, this is all that the source has */
} RootSource;

/* Those of one turn are credited with blocks before those of the next. */
unsigned root_turn(const RootSource *source);

/* RootSource, by turn. The caller frees the array. */
GArray *roots_list(Heap *heap);

/* The root that has the word at `address`, without an amount. The caller frees its name. With
 * `is_exact`, that goes down to the member. */
HeapRoot root_describe(const Heap *heap, const RootSource *source, uint64_t address, bool is_exact);
