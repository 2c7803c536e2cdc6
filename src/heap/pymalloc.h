/* CPython's allocator for blocks of up to 512 bytes. It cuts arenas into pools, each for one size.
 * The layouts are the same from 3.8 on, so none of this needs more than the exported symbols. */
#pragma once

#include <stdatomic.h>

#include "slab.h"

enum { PYMALLOC_LARGEST = 512, PYMALLOC_ALIGNMENT = 16, PYMALLOC_KNOWN_TYPES = 4096 };

typedef struct {
  Heap *heap;
  const Process *process;
  const GPtrArray *runtimes;
  const Module *module;
  uint64_t pool_size;
  bool has_pools;     /* PYTHONMALLOC=malloc turns them off */
  uint64_t type_type; /* the address of `type` */
  uint64_t sample;    /* an object that every interpreter has allocated, or 0 */
  uint64_t guard;     /* the size of what debug hooks put before each object */
  uint64_t flags_of_preheader;
  _Atomic uint64_t
      known_types[PYMALLOC_KNOWN_TYPES]; /* each with its instances' size and headers */
} Pymalloc;

/* pymalloc.c: the index of its arena, or -1 unless a pool's header is there. */
int64_t pool_arena_index(const Pymalloc *pymalloc, uint64_t pool);

/* pymalloc_arenas.c: a region's `data` is the end of the pools that have been set up. */
void pymalloc_add_arenas(void *state);

/* pymalloc_objects.c */
uint64_t pymalloc_find_sample(const Process *process);
uint64_t pymalloc_type_of(void *state, const Region *region, Range block);
size_t pymalloc_weak_bytes(void *state, const Region *region, Range block);
uint64_t pymalloc_references(void *state, uint64_t object);
char *pymalloc_type_name(void *state, uint64_t type);
