#include "lang/python/layout.h"
#include "properties.h"

enum { FIRST_LINE = 100000, MOST_RUNS = 40 };

/* Instructions that share a place. */
typedef struct {
  int size;
  PythonSpan span;
} Run;

static void add_byte(GByteArray *table, int byte) {
  g_byte_array_append(table, &(guint8){(guint8)byte}, 1);
}

static void add_pair(GByteArray *table, int first, int second) {
  add_byte(table, first);
  add_byte(table, second);
}

/* A step of more than a byte's worth of lines takes several pairs. Gives what is left of it. */
static int add_long_step(GByteArray *table, int *size, int step) {
  for (int part; (part = CLAMP(step, -127, 127)) != step; step -= part, *size = 0)
    add_pair(table, *size, part);
  return step;
}

static void encode_by_start(GByteArray *table, int previous_size, int step) {
  for (; previous_size > 255; previous_size -= 255) add_pair(table, 255, 0);
  step = add_long_step(table, &previous_size, step);
  add_pair(table, previous_size, step);
}

static void encode_by_length(GByteArray *table, Run run, int step) {
  step = run.span.line ? add_long_step(table, &(int){0}, step) : -128;
  for (; run.size > 254; run.size -= 254, step = run.span.line ? 0 : -128)
    add_pair(table, 254, step);
  add_pair(table, run.size, step);
}

static void add_number(GByteArray *table, int number) {
  for (; number >= 64; number >>= 6) add_byte(table, 64 | (number & 63));
  add_byte(table, number);
}

static void encode_with_columns(GByteArray *table, Run run, int step) {
  PythonSpan span = run.span;
  int width = span.end_column - span.column;
  bool is_short = span.end_line == span.line && span.column >= 0 && span.end_column < 128;
  for (int left = run.size / 2; left > 0; left -= 8, step = 0) {
    int form = !span.line                                                ? 15
               : span.column < 0                                         ? 13
               : is_short && step == 0 && span.column < 80 && width < 16 ? span.column / 8
               : is_short && step >= 0 && step < 3                       ? 10 + step
                                                                         : 14;
    add_byte(table, 0x80 | form << 3 | (MIN(left, 8) - 1));
    if (form < 10) add_byte(table, span.column % 8 << 4 | width);
    if (form >= 10 && form < 13) add_pair(table, span.column, span.end_column);
    if (form == 13 || form == 14) add_number(table, step < 0 ? -step << 1 | 1 : step << 1);
    if (form != 14) continue;
    add_number(table, span.end_line - span.line);
    add_number(table, span.column + 1);
    add_number(table, span.end_column + 1);
  }
}

static int small_or_large(GRand *random, int small, int large) {
  return g_rand_int_range(random, 0, g_rand_int_range(random, 0, 4) ? small : large);
}

static Run random_run(GRand *random, LineEncoding encoding, int line) {
  line += small_or_large(random, 3, 2000) * (g_rand_int_range(random, 0, 4) ? 1 : -1);
  if (encoding != LINES_BY_START && !g_rand_int_range(random, 0, 8)) line = 0;
  Run run = {2 + 2 * small_or_large(random, 4, 400), {line, line, -1, -1}};
  if (encoding != LINES_AND_COLUMNS || !line || !g_rand_int_range(random, 0, 8)) return run;
  run.span.end_line += small_or_large(random, 1, 200);
  run.span.column = small_or_large(random, 100, 5000);
  run.span.end_column = run.span.column + small_or_large(random, 20, 300);
  return run;
}

static void places_read_back(GRand *random) {
  LineEncoding encoding = g_rand_int_range(random, 0, LINES_AND_COLUMNS + 1);
  g_autoptr(GByteArray) table = g_byte_array_new();
  Run runs[MOST_RUNS];
  int count = g_rand_int_range(random, 1, MOST_RUNS);
  for (int i = 0, line = FIRST_LINE; i < count; i++) {
    runs[i] = random_run(random, encoding, line);
    int step = runs[i].span.line ? runs[i].span.line - line : 0;
    line += step;
    if (encoding == LINES_BY_START) encode_by_start(table, i ? runs[i - 1].size : 0, step);
    if (encoding == LINES_BY_LENGTH) encode_by_length(table, runs[i], step);
    if (encoding == LINES_AND_COLUMNS) encode_with_columns(table, runs[i], step);
  }
  for (int i = 0, start = 0; i < count; start += runs[i++].size) {
    const int offsets[] = {start, start + runs[i].size - 2};
    for (size_t j = 0; j < G_N_ELEMENTS(offsets); j++) {
      PythonSpan span =
          python_span_at(encoding, bytes_of(table->data, table->len), FIRST_LINE, offsets[j]);
      g_assert_cmpmem(&span, sizeof span, &runs[i].span, sizeof span);
    }
  }
}

static void noise_gives_a_place_or_none(GRand *random) {
  size_t size = g_rand_int_range(random, 0, 64);
  g_autofree uint8_t *noise = g_malloc(size);
  for (size_t i = 0; i < size; i++) noise[i] = g_rand_int(random) | (i % 3 ? 0 : 0x80);
  PythonSpan span =
      python_span_at(g_rand_int_range(random, 0, LINES_AND_COLUMNS + 1), bytes_of(noise, size),
                     (int32_t)random_word(random), g_rand_int_range(random, -2, 200));
  g_assert_cmpint(span.line, >=, 0);
  g_assert_cmpint(span.end_line, >=, span.line);
  g_assert_cmpint(MIN(span.column, span.end_column), >=, -1);
  g_assert_true((span.column < 0) == (span.end_column < 0));
}

static void a_cut_table_of_offsets_is_refused(GRand *random) {
  enum { WORDS = 100, LAST_NEEDED_BY_ALL = 560 };
  uint64_t table[WORDS];
  for (size_t i = 0; i < WORDS; i++) table[i] = g_rand_int_range(random, 8, 4096);
  memcpy(table, (char[8]){'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y'}, 8);
  unsigned minor = g_rand_int_range(random, 13, 15);
  PythonLayout layout;
  Bytes whole = {(const uint8_t *)table, sizeof table, LITTLE_64};
  g_assert_cmpint(python_layout_for(minor, whole, &layout), ==, PRESENT);
  Bytes cut =
      bytes_slice(whole, 0, g_rand_int_range(random, 0, LAST_NEEDED_BY_ALL + sizeof *table));
  g_assert_cmpint(python_layout_for(minor, cut, &layout), ==, ABSENT_CORRUPT);
}

void add_python_properties(void) {
  add_property("/python/places-read-back", places_read_back, ROUNDS);
  add_property("/python/noise-gives-a-place-or-none", noise_gives_a_place_or_none, ROUNDS);
  add_property("/python/cut-offsets-are-refused", a_cut_table_of_offsets_is_refused, ROUNDS);
}
