/* A sweep as CSV. */
#include <math.h>

#include "coreinspect/base/each.h"
#include "score_parts.h"

/* Changes are summed as whole numbers, so that those that cancel give exactly 0. */
#define UNITS_IN_ONE 10000.0

static void append_cell(GString *out, const char *text) {
  g_autoptr(GString) cell = g_string_new(text);
  /* A spreadsheet would take it for a formula. */
  if (*text && strchr("=+-@", *text)) g_string_prepend_c(cell, '\'');
  if (strpbrk(text, ",\"\r\n")) {
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_c(g_string_prepend_c(cell, '"'), '"');
  }
  g_string_append(out, cell->str);
}

static void append_score(GString *out, const json_t *owner) {
  g_string_append_c(out, ',');
  if (has_score(owner)) g_string_append_printf(out, "%.4f", get_real(owner, "score"));
}

void render_per_pass_table(GString *out, const json_t *sweep) {
  g_string_append(out, "Source File,Pass,Score\n");
  FOR_EACH_ITEM (step, sweep, "steps") {
    const json_t *pass = json_object_get(step, "pass");
    if (!json_is_object(pass)) continue;
    g_autofree char *name = g_strdup_printf("%s on %s", get_string_or(pass, "name", ""),
                                            get_string_or(pass, "kind", ""));
    append_cell(out, get_string_or(pass, "file", ""));
    append_cell(g_string_append_c(out, ','), name);
    append_score(out, step);
    g_string_append_c(out, '\n');
  }
}

typedef struct {
  const char *name, *kind;
  long sum, least, most;
  unsigned runs;
  GString *changes;
} PassRow;

static void clear_row(void *row) { g_string_free(((PassRow *)row)->changes, TRUE); }

static bool is_interesting(const PassRow *row) { return row->least || row->most; }

static int compare_rows(const void *a, const void *b) {
  const PassRow *left = a;
  const PassRow *right = b;
  if (is_interesting(left) != is_interesting(right)) return is_interesting(left) ? -1 : 1;
  if (left->sum != right->sum) return left->sum < right->sum ? -1 : 1;
  if (left->runs != right->runs) return left->runs > right->runs ? -1 : 1;
  int by_kind = strcmp(left->kind, right->kind);
  return by_kind ? by_kind : strcmp(left->name, right->name);
}

static void add_step(GArray *rows, const json_t *step) {
  const json_t *pass = json_object_get(step, "pass");
  long change = lround(get_real(step, "change") * UNITS_IN_ONE);
  PassRow first = {get_string(pass, "name"), get_string(pass, "kind"), .least = change,
                   .most = change};
  if (!first.name || !first.kind) return;
  guint index = 0;
  while (index < rows->len && (strcmp(g_array_index(rows, PassRow, index).name, first.name) != 0 ||
                               strcmp(g_array_index(rows, PassRow, index).kind, first.kind) != 0))
    index++;
  if (index == rows->len) {
    first.changes = g_string_new(NULL);
    g_array_append_val(rows, first);
  }
  PassRow *row = &g_array_index(rows, PassRow, index);
  row->sum += change;
  row->least = MIN(row->least, change);
  row->most = MAX(row->most, change);
  row->runs++;
  g_string_append_printf(row->changes, ",%.4f", change / UNITS_IN_ONE);
}

void render_pass_summary_table(GString *out, const json_t *sweeps) {
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(PassRow));
  g_array_set_clear_func(rows, clear_row);
  FOR_EACH_IN (sweep, sweeps)
    FOR_EACH_ITEM (step, sweep, "steps") add_step(rows, step);
  g_array_sort(rows, compare_rows);
  g_string_append(out, "Pass,Kind,Sum,Min,Max,Interesting\n");
  FOR_EACH_ELEMENT (const PassRow, row, rows) {
    append_cell(out, row->name);
    append_cell(g_string_append_c(out, ','), row->kind);
    g_string_append_printf(out, ",%.4f,%.4f,%.4f,%s%s\n", row->sum / UNITS_IN_ONE,
                           row->least / UNITS_IN_ONE, row->most / UNITS_IN_ONE,
                           is_interesting(row) ? "True" : "False", row->changes->str);
  }
}

void render_summary_table(GString *out, const json_t *sweeps) {
  g_string_append(out, "Test Case,Score,Error\n");
  FOR_EACH_IN (sweep, sweeps) {
    const json_t *last = json_object_get(sweep, "all_passes");
    append_cell(out, get_string_or(sweep, "name", ""));
    append_score(out, last);
    g_string_append(out, has_score(last) ? ",\n" : ",no frame of the program is on the stack\n");
  }
}
