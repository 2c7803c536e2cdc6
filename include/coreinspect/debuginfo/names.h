/* Finding globals and types by name. */
#pragma once

#include "coreinspect/debuginfo/variable.h"
#include "coreinspect/image/symbols.h"

/* Keeps searches for a type's definition to its own module, and that only if it is small. A report
 * must not index a gigabyte to print one argument. */
void debug_info_keep_searches_short(DebugInfo *info, bool are_short);
bool debug_info_searches_are_short(const DebugInfo *info);

typedef struct {
  const Variable *variable; /* NULL if DWARF does not describe it */
  bool has_symbol;          /* then the symbol, not the variable, says where it is */
  Symbol symbol;
  Type *function_type;
  bool is_ambiguous; /* several files have a static of this name */
} Global;

typedef struct {
  Scope *scope;     /* the code that asks, whose file statics and bindings come first; or NULL */
  const char *file; /* only a static of this source file; or NULL */
  bool is_quick;    /* index no more than the asking unit */
  Module *module;   /* only in this module; or NULL */
} NameContext;

/* A variable, constant, enumerator or function by its qualified name. */
bool debug_info_find_global(DebugInfo *info, const char *name, const NameContext *context,
                            Global *global);

/* What the unit of this code has "using namespace" for. The caller frees the array. */
GPtrArray *scope_used_namespaces(Scope *scope);

/* The first definition whose demangled name is `name`; it needs no DWARF. */
bool module_find_demangled(Module *module, const char *name, Symbol *symbol);

Type *debug_info_find_type(DebugInfo *info, const char *name, const NameContext *context);

/* The class called `name` whose virtual functions are listed at `vtable`. */
Type *debug_info_find_class(DebugInfo *info, const char *name, uint64_t vtable);
