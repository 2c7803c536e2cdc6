#include "coreinspect/base/ranges.h"

/* Overlaps are aliases and labels inside a function, so an enclosing range is never far back. */
enum { OVERLAP_REACH = 32 };

static int compare_starts(const void *a, const void *b) {
  const Range *left = a;
  const Range *right = b;
  return (left->start > right->start) - (left->start < right->start);
}

void ranges_sort(GArray *table) { g_array_sort(table, compare_starts); }

static Range *range_at(const GArray *table, size_t stride, size_t index) {
  return (Range *)(void *)(table->data + index * stride);
}

guint ranges_after(GArray *table, uint64_t address) {
  size_t stride = g_array_get_element_size(table);
  guint low = 0;
  guint high = table->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (range_at(table, stride, middle)->start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void *ranges_find(GArray *table, uint64_t address) {
  size_t stride = g_array_get_element_size(table);
  guint after = ranges_after(table, address);
  Range *found = NULL;
  for (guint i = after; i > 0 && (found || after - i < OVERLAP_REACH); i--) {
    Range *range = range_at(table, stride, i - 1);
    if (found && range->start != found->start) break;
    if (address < range->end) found = range;
  }
  return found;
}
