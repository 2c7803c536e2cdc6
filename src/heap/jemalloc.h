/* jemalloc 5.1 and later. A radix tree leads from each page to its extent, which is a slab of small
 * blocks, one large block, or free. */
#pragma once

#include "coreinspect/image/symbols.h"
#include "slab.h"

enum { JEMALLOC_MOST_CLASSES = 256 };

typedef struct {
  Heap *heap;
  Inspector *inspector;
  const Process *process;
  const GPtrArray *threads; /* Stack */
  Module *module;
  char *prefix; /* of its private names */
  bool has_started;

  uint64_t root; /* of the tree */
  unsigned level_bits, page_bits;
  uint64_t state_mask, at_address, at_size, at_bitmap; /* of an extent's record */
  uint64_t large_pad;
  uint64_t sizes[JEMALLOC_MOST_CLASSES], counts[JEMALLOC_MOST_CLASSES]; /* of a slab's blocks */

  GHashTable *cached; /* the blocks in threads' caches; NULL until it is needed */
  GArray *stacks;     /* an address in each block that holds such a cache's lists */
} Jemalloc;

/* jemalloc_records.c: what is read by the debug info. The first is false if that does not do. */
bool jemalloc_read_layout(Jemalloc *jemalloc);
void jemalloc_read_caches(Jemalloc *jemalloc);
void jemalloc_add_records(Jemalloc *jemalloc);
