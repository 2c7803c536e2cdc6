/* Where a search for pointers starts, and what those places are called. */
#pragma once

#include "coreinspect/heap/reach.h"

typedef struct {
  Range range; /* empty for a thread's registers */
  RootKind kind;
  const Thread *thread;
  Module *module;        /* of thread-locals */
  bool may_be_untouched; /* if the core lacks it, nothing was ever written there */
} RootSource;

/* RootSource, by kind. The caller frees the array. */
GArray *roots_list(Heap *heap);

/* The root that has the word at `address`, without an amount. The caller frees its name. With
 * `is_exact`, that goes down to the member. */
HeapRoot root_describe(const Heap *heap, const RootSource *source, uint64_t address, bool is_exact);
