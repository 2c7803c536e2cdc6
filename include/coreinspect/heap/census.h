/* What the blocks in use are, without debug info. */
#pragma once

#include "coreinspect/heap/heap.h"

/* What a type is known by. */
typedef enum {
  KNOWN_BY_SIZE,
  KNOWN_BY_VTABLE,
  KNOWN_BY_SHAPE, /* pointers that fit a standard container, so it is inferred */
  KNOWN_BY_RUNTIME,
} KnownBy;

typedef struct {
  char *name;
  KnownBy known_by;
  Amount amount;
  uint64_t size;    /* of each block, or 0 if they differ */
  uint64_t example; /* the lowest of them */
} HeapType;

/* HeapType, largest total first. The caller frees the array. */
GArray *heap_census(Heap *heap);

/* The name that the census has for this block in use; NULL if it goes by size. The caller frees it.
 */
char *heap_block_type(Heap *heap, Block block);
