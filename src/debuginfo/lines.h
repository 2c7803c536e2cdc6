/* Line tables. libdw expands and sorts a unit's whole table to answer for one address, which costs
 * more than all the rest of a large C++ unit; this keeps a checkpoint every few rows instead. */
#pragma once

#include "units.h"

/* Sets the file, line and column of the instruction at the address. */
void unit_locate(Unit *unit, uint64_t file_address, SourceFrame *frame);

/* The file with this number, as the compiler was given it; NULL if there is none. */
const char *unit_file_name(Unit *unit, uint64_t number);

/* Of the file with this name, if the table has it. */
Bytes unit_file_md5(Unit *unit, const char *path);

/* Visits the rows that put some of this code in the file with this name. */
typedef void (*RowVisitor)(unsigned line, unsigned column, void *data);
void unit_visit_rows(Unit *unit, Range code, const char *path, RowVisitor visit, void *data);

/* Where the function at `entry` has set up its frame and stored its arguments. */
uint64_t unit_prologue_end(Unit *unit, uint64_t entry);

/* True if code for `line` lies between the entry of a function and this address in it. */
bool unit_line_is_passed(Unit *unit, uint64_t entry, uint64_t file_address, unsigned line);

void line_table_destroy(LineTable *table);
