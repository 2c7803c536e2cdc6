/* What is known of the process's heap. Each allocator has a file in src/heap, with one table. */
#pragma once

#include "coreinspect/image/process.h"

typedef struct {
  const char *name;
  bool (*holds_as_free)(const Process *process, uint64_t block);
} Allocator;

/* The allocator that holds the block at this address as free, or NULL. */
const Allocator *heap_find_free_block(const Process *process, uint64_t block);
