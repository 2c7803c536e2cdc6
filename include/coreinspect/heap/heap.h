/* The process's heap: the blocks of all its allocators. Opening one reads a few pages, and the rest
 * is read when a question needs it. */
#pragma once

#include "coreinspect/value/value.h"

typedef struct Heap Heap;
typedef struct Allocator Allocator;

typedef struct {
  Inspector *inspector;
  const GPtrArray *stacks;   /* of the threads that were unwound */
  const GPtrArray *runtimes; /* may be NULL */
  unsigned jobs;
  uint64_t most_bytes; /* to walk, after which totals are lower bounds; 0 for no limit */
} HeapInputs;

Heap *heap_open(HeapInputs inputs);
void heap_close(Heap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Heap, heap_close)

/* The name of the one that serves malloc, or NULL if none is recognised. */
const char *heap_allocator_name(const Heap *heap);
/* Why there are no blocks to be had, or NULL. A walk may change both answers. */
const char *heap_refusal(const Heap *heap);

typedef enum {
  BLOCK_USED,
  BLOCK_FREE,
  BLOCK_INTERNAL, /* an allocator's own records, or memory that another allocator deals out */
  BLOCK_UNREAD,   /* a stretch whose blocks cannot be told */
} BlockState;

typedef struct {
  Range range; /* what the program may use, which can be more than it asked for */
  BlockState state;
  const Allocator *allocator; /* NULL for no block */
} Block;

static inline uint64_t block_size(Block block) { return block.range.end - block.range.start; }

typedef enum {
  DAMAGE_HEADER,      /* so the block before it is the likely source */
  DAMAGE_LINK,        /* of a free block: written after free, or overrun by the block before */
  DAMAGE_DOUBLE_FREE, /* the block is listed as free twice */
} DamageKind;

typedef struct {
  DamageKind kind;
  uint64_t block; /* where it starts */
} Damage;

typedef struct {
  Block block, before, after;
  bool is_damaged; /* `block` is, in the way that `damage` says */
  DamageKind damage;
  /* The walk began at a likely header. A block that is called free is proven all the same. */
  bool is_inferred;
} Neighbourhood;

/* The block that holds `address`, or whose header does, from a few hundred pages at the most. It
 * may miss one that is very large, or that is mapped by itself. */
bool heap_glance(Heap *heap, uint64_t address, Neighbourhood *found);

/* True if the pointer looks like one to a block that was mapped by itself, and is so no more. */
bool heap_may_have_unmapped(Heap *heap, uint64_t pointer);

/* All that follows walks the whole heap, once. */

/* The same as a glance, but sure. */
bool heap_find(Heap *heap, uint64_t address, Neighbourhood *found);

/* The names of the allocators that have blocks too. The caller frees the array. */
GPtrArray *heap_other_allocators(Heap *heap);

/* Damage, by address. */
const GArray *heap_damage(Heap *heap);

/* Sentences that say why the totals are not exact; empty if they are. */
const GPtrArray *heap_doubts(Heap *heap);

typedef struct {
  uint64_t count, bytes;
} Amount;

typedef struct {
  Amount used, free;
  uint64_t overhead; /* headers, and the allocators' records */
  uint64_t unread;
} HeapTotals;

HeapTotals heap_totals(Heap *heap);
