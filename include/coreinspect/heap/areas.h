/* The process's memory outside the heap. */
#pragma once

#include "coreinspect/heap/heap.h"

typedef enum {
  AREA_GLOBALS,
  AREA_STACK,        /* in use, with the thread's record */
  AREA_UNUSED_STACK, /* beyond the stack pointer, or of a thread that has ended */
  AREA_FILE,
  AREA_ANONYMOUS,
  AREA_RECORDS, /* an allocator's */
} AreaKind;

typedef struct {
  Range range;
  AreaKind kind;
  const Thread *thread; /* of a stack; NULL if it has ended */
} Area;

/* Area, by address, for all that the program may read. */
const GArray *heap_areas(Heap *heap);
