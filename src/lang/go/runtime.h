/* The Go runtime's own data, found without a symbol and read by the types that the binary has. */
#pragma once

#include "table.h"

/* types.c */
bool go_read_layout(GoTable *table);
/* The caller frees these. NULL if it cannot be read; a long string is cut. */
char *go_string(const GoTable *table, uint64_t address);
/* The interface value at `address`, as a panic prints it. */
char *go_panic_text(const GoTable *table, uint64_t address, bool *is_constant);

/* globals.c */
/* Where the addresses of all goroutines are; empty if that is not found. */
Range go_all_goroutines(const GoTable *table);
/* The m of the thread that has this id or, in another PID namespace, this stack pointer; or 0. */
uint64_t go_machine_of(GoTable *table, int32_t tid, uint64_t sp);
/* The names of the reasons to wait, by their number. The caller frees the array. */
GPtrArray *go_wait_reasons(const GoTable *table);

static inline Range go_stack_of(const GoTable *table, uint64_t g) {
  return g ? (Range){go_word(table, g + table->layout.g_low),
                     go_word(table, g + table->layout.g_high)}
           : (Range){0, 0};
}
