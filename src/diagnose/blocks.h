/* What the rules about the heap share. A kind or a signature rests on glances alone, since a shrunk
 * core must give the same. */
#pragma once

#include "coreinspect/code/trace.h"
#include "coreinspect/heap/allocator.h"
#include "rules.h"

bool is_on_stack(const Diagnosis *diag, uint64_t address);
/* False for this thread's stack, a module, and what cannot be written. It reads nothing. */
bool may_be_in_heap(const Diagnosis *diag, uint64_t address);
/* The block at such an address. For any other, the heap is not even opened. */
bool glance_at(Diagnosis *diag, uint64_t address, Neighbourhood *found);

bool may_have_unmapped(Diagnosis *diag, uint64_t pointer);

/* True if the trace goes back to where the frame's function was entered. */
bool starts_at_entry(Diagnosis *diag, const Frame *frame, const Trace *trace);

/* The heap, if this report may walk it for its details; else NULL. */
Heap *heap_to_walk(Diagnosis *diag);

/* "the block of 72 bytes at 0x1234 (Order)". It lives as long as `diag`. */
const char *spell_block(Diagnosis *diag, Block block);

/* corruption.c: cites a damaged block, and the one before it. */
void note_damage(Diagnosis *diag, const Neighbourhood *place);
/* Cites the first damage that a walk finds. */
void note_other_damage(Diagnosis *diag);

/* heap_edges.c */
bool rule_beyond_heap(Diagnosis *diag);
