/* From a name to the entries at namespace level that have it. libdw reads no accelerator tables, so
 * this index is built as searches go: unit by unit, until one is answered. */
#pragma once

#include "units.h"

typedef struct NameIndex NameIndex;

/* Returns true to end the search. */
typedef bool (*DieVisitor)(Die *die, void *data);

/* Visits the entries called `name`, which is qualified: those of one unit, or of the whole module.
 * Variables include enumerators and declarations; types and functions are definitions only. */
bool name_index_search_unit(Unit *unit, IndexKind kind, const char *name, DieVisitor visit,
                            void *data);
bool name_index_search(ModuleDebug *debug, IndexKind kind, const char *name, DieVisitor visit,
                       void *data);

/* Completes the indexes that searches of the whole module began, and caches them. */
void name_index_store(ModuleDebug *debug);

void name_index_destroy(NameIndex *index);
