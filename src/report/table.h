/* Rows of text cells. A row of one cell is a line by itself. */
#pragma once

#include "coreinspect/report/shell.h"
#include "reporter.h"

json_t *table_create(bool has_heading);
/* A cell that is NULL is left out. */
void table_add_row(Reporter *reporter, json_t *table, const char *const *cells, size_t count);
#define TABLE_ADD(reporter, table, ...)                         \
  table_add_row(reporter, table, (const char *[]){__VA_ARGS__}, \
                sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))
void table_add_line(Reporter *reporter, json_t *table, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The text lives until the end of the statement. */
typedef struct {
  char text[24];
} Digits;

Digits hex_digits(uint64_t number);
Digits decimal_digits(int64_t number);

/* "0x1149 <main+16>". The caller frees it. */
char *address_label(Reporter *reporter, uint64_t address);
/* Appends the value, or why there is none, which it returns. */
Absence append_value(Reporter *reporter, Value value, const FormatOptions *options, GString *out);
