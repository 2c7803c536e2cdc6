#include "coreinspect/base/ranges.h"

#include <string.h>

static Range *range_at(const char *elements, size_t stride, size_t index) {
  return (Range *)(void *)(elements + index * stride);
}

/* Most elements are three words, which is too little for a call of memcpy. */
static void copy_element(Range *to, const Range *from, size_t stride) {
  if (stride == sizeof(Range) + sizeof(uint64_t))
    memcpy(to, from, sizeof(Range) + sizeof(uint64_t));
  else
    memcpy(to, from, stride);
}

/* A radix sort: with comparisons, sorting symbols costs more than all the lookups that follow. */
void ranges_sort(GArray *table) {
  enum { FEWEST_DIGIT_BITS = 4, MOST_DIGIT_BITS = 12 };
  size_t stride = g_array_get_element_size(table);
  uint64_t varying_bits = 0;
  bool is_sorted = true;
  for (guint i = 1; i < table->len; i++) {
    uint64_t previous = range_at(table->data, stride, i - 1)->start;
    uint64_t start = range_at(table->data, stride, i)->start;
    varying_bits |= previous ^ start;
    is_sorted &= previous <= start;
  }
  if (is_sorted) return;
  unsigned digit_bits = CLAMP(g_bit_storage(table->len), FEWEST_DIGIT_BITS, MOST_DIGIT_BITS);
  guint mask = (1U << digit_bits) - 1;
  guint places[(1 << MOST_DIGIT_BITS) + 1];
  g_autofree char *spare = g_malloc_n(table->len, stride);
  char *from = table->data;
  for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += digit_bits) {
    char *to = from == spare ? table->data : spare;
    memset(places, 0, (mask + 2) * sizeof *places);
    for (guint i = 0; i < table->len; i++)
      places[(range_at(from, stride, i)->start >> shift & mask) + 1]++;
    for (guint digit = 1; digit <= mask; digit++) places[digit] += places[digit - 1];
    for (guint i = 0; i < table->len; i++) {
      const Range *range = range_at(from, stride, i);
      copy_element(range_at(to, stride, places[range->start >> shift & mask]++), range, stride);
    }
    from = to;
  }
  if (from == spare) memcpy(table->data, spare, table->len * stride);
}

guint ranges_after(GArray *table, uint64_t address) {
  size_t stride = g_array_get_element_size(table);
  guint low = 0;
  guint high = table->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (range_at(table->data, stride, middle)->start <= address)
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
  for (guint i = after; i > 0 && (found || after - i < RANGES_OVERLAP_REACH); i--) {
    Range *range = range_at(table->data, stride, i - 1);
    if (found && range->start != found->start) break;
    if (address < range->end) found = range;
  }
  return found;
}

void *ranges_find_again(GArray *table, uint64_t address, guint *last) {
  size_t stride = g_array_get_element_size(table);
  Range *range = *last && *last + 1 < table->len ? range_at(table->data, stride, *last) : NULL;
  if (range && range_contains(*range, address) &&
      range_at(table->data, stride, *last - 1)->start < range->start &&
      range_at(table->data, stride, *last + 1)->start > address)
    return range;
  char *found = ranges_find(table, address);
  if (found) *last = (found - table->data) / stride;
  return found;
}
