/* What leads to a block. Any aligned word that points into a block, or just past it, counts. */
#pragma once

#include "coreinspect/heap/census.h"

/* In the order in which they are credited with blocks. */
typedef enum { ROOT_GLOBAL, ROOT_THREAD_LOCAL, ROOT_FRAME, ROOT_OTHER } RootKind;

typedef struct {
  char *name;
  RootKind kind;
  int32_t tid;   /* or 0 */
  Amount amount; /* of the blocks that it is the nearest root of */
} HeapRoot;

typedef struct {
  GArray *holders;   /* HeapRoot, largest first */
  GArray *types;     /* HeapType, of the blocks that nothing was found to point to */
  GPtrArray *doubts; /* why those need not be leaks; empty if they are */
} Leaks;

Leaks heap_find_leaks(Heap *heap);
void leaks_clear(Leaks *leaks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leaks, leaks_clear)

typedef struct {
  Block block;
  uint64_t pointer; /* where in it the pointer is; 0 in the last block of a chain */
} Referrer;

typedef struct {
  HeapRoot root;
  GArray *steps;   /* Referrer, from the root to the block; empty if there is no chain */
  bool is_certain; /* that there is none */
} Chain;

/* A shortest one, to a block in use. */
Chain heap_find_chain(Heap *heap, Block block);
void chain_clear(Chain *chain);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chain, chain_clear)

/* Referrer, by address, for up to `most` words of blocks in use that point into `target`. The
 * caller frees the array. */
GArray *heap_find_referrers(Heap *heap, Range target, guint most);
