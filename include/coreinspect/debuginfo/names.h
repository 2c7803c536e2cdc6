/* Finding globals and types by name. */
#pragma once

#include "coreinspect/debuginfo/variable.h"
#include "coreinspect/image/symbols.h"

/* Where a type's definition is sought. Nearby is its own module, and that only if it is small: a
 * report must not index a gigabyte to print one argument. */
typedef enum { SEARCH_EVERYWHERE, SEARCH_NEARBY } SearchReach;

void debug_info_set_search_reach(DebugInfo *info, SearchReach reach);
bool debug_info_searches_nearby(const DebugInfo *info);
bool debug_info_may_search(DebugInfo *info, const Module *module);

/* For what the user or a profile asks for by name. It holds until the g_auto variable ends. */
typedef struct {
  DebugInfo *info;
  SearchReach before;
} SearchScope;

SearchScope search_everywhere(DebugInfo *info);

static inline void search_scope_end(SearchScope *scope) {
  debug_info_set_search_reach(scope->info, scope->before);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SearchScope, search_scope_end)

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
  const Symbol *symbol; /* the variable's, if that is known, which spares the search; or NULL */
} NameContext;

/* A variable, constant, enumerator or function by its qualified name. */
bool debug_info_find_global(DebugInfo *info, const char *name, const NameContext *context,
                            Global *global);

/* The static members that the class itself declares. Each has its `variable`. */
const Global *type_static_members(Type *class, size_t *count);

/* Makes a C++ function its overload with these parameters, such as "(int)". If there is none, or
 * they are "" and there is a choice, gives all the signatures, with "', '" between them. The caller
 * frees that. */
char *debug_info_choose_overload(DebugInfo *info, const char *parameters, Global *global);

/* The static of a C function, whose symbol the compiler calls "count.0" or "main.count"; or NULL.
 */
const Variable *debug_info_static_of_symbol(DebugInfo *info, const Symbol *symbol);

/* What a block around this code declares besides variables: an enumerator, which sets `*constant`,
 * or a using-declaration, which sets `*imported` to the qualified name. */
bool scope_find_declared(Scope *scope, const char *name, const Variable **constant,
                         const char **imported);

/* The namespaces that "using namespace" opens for this code. The caller frees the array. */
GPtrArray *scope_used_namespaces(Scope *scope);

/* The first definition whose demangled name is `name`; it needs no DWARF. */
bool module_find_demangled(Module *module, const char *name, Symbol *symbol);

/* The thread-local, or else the global, whose demangled name matches, in the first module that has
 * one. It has no type. */
bool modules_find_variable(const GPtrArray *modules, const char *pattern, Global *global);

/* The std::type_info of a class. */
bool module_find_type_info(Module *module, const char *class, Symbol *symbol);

/* Visits the functions of a module that have a symbol and match the pattern, until `visit` returns
 * true. */
typedef bool (*FunctionVisitor)(const SourceFrame *function, void *data);
bool debug_info_find_functions(DebugInfo *info, Module *module, const char *pattern,
                               FunctionVisitor visit, void *data);

/* "Name<*>" finds any instance of a template. */
Type *debug_info_find_type(DebugInfo *info, const char *name, const NameContext *context);

/* The class called `name` whose virtual functions are listed at `vtable`. */
Type *debug_info_find_class(DebugInfo *info, const char *name, uint64_t vtable);

/* A class of which a module with large debug info has a constructor or destructor, or NULL. */
Type *debug_info_find_constructed(DebugInfo *info, const char *name);
