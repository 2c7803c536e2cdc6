#pragma once

#include "coreinspect/debuginfo/names.h"
#include "name_index.h"

/* The definition of a type that `declaration` only declares, or no entry. */
Die names_find_definition(Die *declaration);

/* A type by name, nested ones too: in one unit, or with no unit in the whole module. */
Die names_find_type_in(ModuleDebug *debug, Unit *only, const char *name);

/* The type, or else the static member or enumerator, that a class or enum declares. */
Die names_find_child(Die *parent, const char *name, bool wants_type);

void global_set_function(DebugInfo *info, const Symbol *symbol, Global *global);

/* Text that the symbol of whatever has this name contains. The caller frees it. */
char *symbol_fragment(const char *name);
