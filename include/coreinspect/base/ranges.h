/* Address lookup in a GArray whose elements each begin with a Range. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coreinspect/base/each.h"

/* Overlaps are aliases and labels inside a function, so an enclosing range is never far back. */
enum { RANGES_OVERLAP_REACH = 32 };

typedef struct {
  uint64_t start, end; /* the end is excluded */
} Range;

static inline bool range_contains(Range range, uint64_t address) {
  return address >= range.start && address < range.end;
}

/* Sorts by start and keeps the order of elements that start together. */
void ranges_sort(GArray *table);

/* The index of the first element that starts above `address`. */
guint ranges_after(GArray *table, uint64_t address);

/* The element that holds `address`, or NULL. Where ranges overlap, the one that starts last wins,
 * and then the one added first. */
void *ranges_find(GArray *table, uint64_t address);
/* The same, but quicker if it is the one that was found last. `*last` may start with any value. */
void *ranges_find_again(GArray *table, uint64_t address, guint *last);
