#include "coreinspect/base/cursor.h"
#include "coreinspect/base/ranges.h"
#include "coreinspect/base/text.h"
#include "properties.h"

static void leb128_round_trips(GRand *random) {
  int64_t value = (int64_t)(g_rand_boolean(random) ? random_word(random) : ~random_word(random));
  uint8_t encoded[10];
  size_t size = 0;
  for (int64_t left = value;; left >>= 7) {
    bool is_last = left >= -64 && left < 64;
    encoded[size++] = (left & 0x7f) | (is_last ? 0 : 0x80);
    if (is_last) break;
  }
  Cursor whole = cursor_over(bytes_of(encoded, size));
  g_assert_cmpint(cursor_sleb(&whole), ==, value);
  g_assert_true(!whole.failed && whole.left == 0);
  Cursor cut = cursor_over(bytes_of(encoded, size - 1));
  cursor_sleb(&cut);
  g_assert_true(cut.failed);
}

static void range_lookup_equals_a_scan(GRand *random) {
  g_autoptr(GArray) table = g_array_new(FALSE, FALSE, sizeof(Range));
  for (int count = g_rand_int_range(random, 0, 30); count; count--) {
    uint64_t start = g_rand_int_range(random, 0, 100);
    Range range = {start, start + g_rand_int_range(random, 0, 20)};
    g_array_append_val(table, range);
  }
  uint64_t address = g_rand_int_range(random, 0, 120);
  Range expected = {0, 0};
  for (guint i = 0; i < table->len; i++) {
    Range range = g_array_index(table, Range, i);
    if (range_contains(range, address) && (!expected.end || range.start > expected.start))
      expected = range;
  }
  ranges_sort(table);
  const Range *found = ranges_find(table, address);
  g_assert_cmpuint(found ? found->start : 0, ==, expected.start);
  g_assert_cmpuint(found ? found->end : 0, ==, expected.end);
  for (guint guess = 0; guess <= table->len; guess++)
    g_assert_true(ranges_find_again(table, address, &(guint){guess}) == found);
}

static int compare_starts_then_ends(const void *a, const void *b) {
  const Range *left = a;
  const Range *right = b;
  if (left->start != right->start) return left->start < right->start ? -1 : 1;
  return (left->end > right->end) - (left->end < right->end);
}

static void sorting_ranges_is_stable(GRand *random) {
  g_autoptr(GArray) table = g_array_new(FALSE, FALSE, sizeof(Range));
  uint64_t shared_bits = random_word(random);
  for (guint count = g_rand_int_range(random, 0, 50); table->len < count;) {
    Range range = {shared_bits ^ random_word(random), table->len};
    g_array_append_val(table, range);
  }
  g_autoptr(GArray) expected = g_array_copy(table);
  g_array_sort(expected, compare_starts_then_ends);
  ranges_sort(table);
  g_assert_cmpmem(table->data, table->len * sizeof(Range), expected->data,
                  expected->len * sizeof(Range));
}

static void escaped_text_is_printable_and_stable(GRand *random) {
  static const char *const parts[] = {"a",        "\033",         "\n",           "\xff",    "\xc3",
                                      "\xc3\xa9", "\xe2\x80\x8b", "\xe2\x80\xa8", "\xc2\x9b"};
  g_autoptr(GString) text = g_string_new(NULL);
  for (int count = g_rand_int_range(random, 0, 12); count; count--)
    g_string_append(text, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
  g_autofree char *escaped = text_escape(text->str);
  g_assert_true(g_utf8_validate(escaped, -1, NULL));
  for (const char *at = escaped; *at; at = g_utf8_next_char(at))
    g_assert_true(g_ascii_isprint(*at) || g_utf8_get_char(at) == 0xe9);
  g_autofree char *again = text_escape(escaped);
  g_assert_cmpstr(again, ==, escaped);
}

static void words_cut_from_a_string_read_as_text(GRand *random) {
  char text[8] = {0};
  for (int i = g_rand_int_range(random, 4, 9); i-- > 0;)
    text[i] = (char)g_rand_int_range(random, ' ', '~' + 1);
  g_assert_true(bytes_read_as_text(text, sizeof text));
  uint64_t small = g_rand_int_range(random, 0, 1 << 24);
  uint64_t negative = -small;
  g_assert_false(bytes_read_as_text(&small, sizeof small));
  g_assert_false(bytes_read_as_text(&negative, sizeof negative));
}

void add_base_properties(void) {
  add_property("/cursor/leb128-round-trips", leb128_round_trips, ROUNDS);
  add_property("/ranges/sorting-is-stable", sorting_ranges_is_stable, ROUNDS);
  add_property("/ranges/lookup-equals-a-scan", range_lookup_equals_a_scan, ROUNDS);
  add_property("/text/escaped-is-printable", escaped_text_is_printable_and_stable, ROUNDS);
  add_property("/text/words-read-as-text", words_cut_from_a_string_read_as_text, ROUNDS);
}
