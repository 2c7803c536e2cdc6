/* What an allocator gives the heap. Each has a file in src/heap, with one table. */
#pragma once

#include "coreinspect/heap/region.h"

enum { MOST_WEAK_BYTES = 64 };

/* Only `name` and `open` are needed. */
struct Allocator {
  const char *name;
  bool is_nested; /* it does not serve malloc, and its regions may lie in another's blocks */

  /* Its state, or NULL if the process does not use it. It reads few pages, and adds the regions
   * that those lead to. */
  void *(*open)(Heap *heap, const HeapInputs *inputs);
  void (*close)(void *state);
  /* Without it, a glance reads the whole of a region that `open` has added. */
  bool (*glance)(void *state, uint64_t address, Neighbourhood *found);
  bool (*may_have_unmapped)(void *state, uint64_t pointer);

  /* The steps of a walk: add the other regions, add each one's blocks, and check the whole.
   * Regions are read by several threads at once, which may use the process but no inspector. */
  void (*survey)(void *state);
  void (*read_region)(void *state, Region *region);
  void (*finish)(void *state);

  /* Asked by several threads at once, of every block in use, whichever allocator has it. A number
   * that stands for its type, or 0 unless it is sure to be an object of this runtime. */
  uint64_t (*type_of)(void *state, const Region *region, Range block);
  /* The caller frees it. */
  char *(*type_name)(void *state, uint64_t type);
  /* Of any block in use: how many bytes lie before the object, at most MOST_WEAK_BYTES. Only the
   * collector's list points to those, so such a pointer is followed after all others. */
  size_t (*weak_bytes)(void *state, const Region *region, Range block);
  /* With that: how many references the object there counts; 0 if it is never freed. */
  uint64_t (*references)(void *state, uint64_t object);
};

/* From `open` or `survey`. NULL if it overlaps another, or is too large to be true. */
Region *heap_add_region(Heap *heap, Region region);
/* The innermost region that holds the address, or NULL. */
Region *heap_region_at(const Heap *heap, uint64_t address);

/* From `open` or `survey`: malloc is served by an allocator that cannot be read, for this reason.
 * The first reason is kept, and no further allocator is opened. */
void heap_decline(Heap *heap, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Any thread may call these three. */
void heap_add_damage(Heap *heap, DamageKind kind, uint64_t block);
void heap_add_doubt(Heap *heap, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The doubt for memory that the core lacks at this address. */
void heap_note_missing(Heap *heap, uint64_t address);

/* "the core is cut short": what follows "since". */
const char *missing_memory_reason(Absence absence);

/* From `survey`: records of the allocator outside its regions, whose pointers keep nothing alive.
 */
void heap_add_records(Heap *heap, Range range);
