#include "lines.h"

enum { INSTRUCTION_SIZE = 2, NO_LINE = -128 };

/* The forms of an entry with columns. Those below FORM_ONE_LINE hold a part of the column. */
enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NO_PLACE = 15 };

typedef struct {
  int64_t line, end_line, column, end_column;
} WideSpan;

static WideSpan whole_line(int64_t line) { return (WideSpan){line, line, -1, -1}; }

/* Pairs: how far on the next line starts, and how many lines further down it is. */
static WideSpan find_by_start(Cursor table, int64_t line, int64_t offset) {
  while (table.left >= 2 && (offset -= (int64_t)cursor_uint(&table, 1)) >= 0)
    line += sign_extend(cursor_uint(&table, 1), 8);
  return whole_line(line);
}

/* Pairs: the length of a run of instructions, and how many lines further down it is. */
static WideSpan find_by_length(Cursor table, int64_t line, int64_t offset) {
  while (table.left >= 2) {
    offset -= (int64_t)cursor_uint(&table, 1);
    int64_t step = sign_extend(cursor_uint(&table, 1), 8);
    if (step != NO_LINE) line += step;
    if (offset < 0) return whole_line(step == NO_LINE ? 0 : line);
  }
  return whole_line(0);
}

/* Six bits a byte, the lowest first. */
static int64_t read_number(Cursor *table) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 36; shift += 6) {
    uint64_t byte = cursor_uint(table, 1);
    number |= (byte & 0x3f) << shift;
    if (!(byte & 0x40)) return (int64_t)number;
  }
  table->failed = true;
  return 0;
}

static int64_t read_signed_number(Cursor *table) {
  int64_t number = read_number(table);
  return number & 1 ? -(number >> 1) : number >> 1;
}

static WideSpan read_entry(Cursor *table, int64_t form, int64_t *line) {
  if (form == FORM_NO_PLACE) return whole_line(0);
  *line += form >= FORM_NO_COLUMNS ? read_signed_number(table) : MAX(form - FORM_ONE_LINE, 0);
  WideSpan span = whole_line(*line);
  if (form == FORM_LONG) {
    span.end_line += read_number(table);
    span.column = read_number(table) - 1;
    span.end_column = read_number(table) - 1;
  } else if (form < FORM_ONE_LINE) {
    int64_t byte = (int64_t)cursor_uint(table, 1);
    span.column = form * 8 + (byte >> 4 & 7);
    span.end_column = span.column + (byte & 15);
  } else if (form != FORM_NO_COLUMNS) {
    span.column = (int64_t)cursor_uint(table, 1);
    span.end_column = (int64_t)cursor_uint(table, 1);
  }
  return span;
}

/* Each entry starts with a marker bit, four bits of form, and three of length. */
static WideSpan find_with_columns(Cursor table, int64_t line, int64_t offset) {
  for (int64_t head; (head = (int64_t)cursor_uint(&table, 1)) & 0x80;) {
    WideSpan span = read_entry(&table, head >> 3 & 15, &line);
    if (table.failed) break;
    offset -= ((head & 7) + 1) * INSTRUCTION_SIZE;
    if (offset < 0) return span;
  }
  return whole_line(0);
}

static PythonSpan narrowed(WideSpan span) {
  if (span.line <= 0 || span.end_line > INT32_MAX) span = whole_line(0);
  if (MIN(span.column, span.end_column) < 0 || MAX(span.column, span.end_column) > INT32_MAX)
    span.column = span.end_column = -1;
  return (PythonSpan){span.line, span.end_line, span.column, span.end_column};
}

PythonSpan python_span_at(LineEncoding encoding, Bytes table, int32_t first_line, int64_t offset) {
  static WideSpan (*const finders[])(Cursor, int64_t, int64_t) = {
      [LINES_BY_START] = find_by_start,
      [LINES_BY_LENGTH] = find_by_length,
      [LINES_AND_COLUMNS] = find_with_columns};
  WideSpan span = offset < 0 ? whole_line(first_line)
                             : finders[encoding](cursor_over(table), first_line, offset);
  return narrowed(span);
}

GArray *python_all_spans(LineEncoding encoding, Bytes table, int32_t first_line) {
  GArray *spans = g_array_new(FALSE, FALSE, sizeof(PythonSpan));
  int64_t line = first_line;
  for (Cursor entries = cursor_over(table); entries.left;) {
    int64_t head = (int64_t)cursor_uint(&entries, 1);
    int64_t step = encoding == LINES_AND_COLUMNS ? 0 : sign_extend(cursor_uint(&entries, 1), 8);
    if (step == NO_LINE && encoding == LINES_BY_LENGTH) continue;
    PythonSpan span =
        narrowed(encoding == LINES_AND_COLUMNS ? read_entry(&entries, head >> 3 & 15, &line)
                                               : whole_line(line += step));
    /* A long step is made of several entries, and those in between stand for no code. */
    if (span.line && head && step < INT8_MAX && step > -INT8_MAX) g_array_append_val(spans, span);
  }
  return spans;
}
