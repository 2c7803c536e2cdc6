/* Compilation units, and the tables that lead from an address to a unit and to a function. libdw's
 * own lookups miss clang's units, functions in namespaces and code inlined under LTO. */
#pragma once

#include "die.h"

typedef struct LineTable LineTable;

typedef enum { INDEX_VARIABLES, INDEX_TYPES, INDEX_FUNCTIONS, INDEX_KINDS } IndexKind;

typedef struct Unit {
  struct Unit *whole; /* itself, or a skeleton's split unit; NULL until sought */
  Die root;           /* of the split unit, if there is one */
  Die skeleton;       /* has the address ranges and the line table */
  GHashTable *children;
  GArray *functions; /* ChildRange, by code address */
  bool searched_deep;
  LineTable *lines;
  GArray *names[INDEX_KINDS]; /* name_index.c's */
} Unit;

typedef struct {
  Range range;
  void *address; /* of the entry */
} ChildRange;

Unit *unit_of(Die *die);

/* The unit that starts at `*offset`, which is moved to the next; NULL after the last. */
Unit *unit_next(ModuleDebug *debug, DwarfFile *file, uint64_t *offset);

/* The children of `parent`, each with the range of memory that it and its descendants take. */
GArray *unit_children(Unit *unit, Die *parent);

/* The offset of the unit for this code, if the address table lists it. It inflates no unit. */
bool unit_listed_at(ModuleDebug *debug, uint64_t file_address, uint64_t *offset);

Unit *unit_at(ModuleDebug *debug, uint64_t file_address);

/* Puts into the cache the table for unit_at, if it had to be made from the units. */
void units_store_index(ModuleDebug *debug);

/* The function whose code covers the address, inlined calls aside. */
Die unit_function_at(Unit *unit, uint64_t file_address);
