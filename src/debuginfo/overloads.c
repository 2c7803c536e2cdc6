/* Tells apart the C++ functions that share a name, by the parameters in their symbols. */
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/spelling.h"
#include "names_private.h"
#include "scope.h"
#include "type_private.h"

enum { FITS_AS_CONST = 2, FITS_EXACTLY = 4 };

typedef struct {
  const char *name, *wanted;
  GPtrArray *signatures;
  Symbol chosen;
  int fit; /* of the chosen one; one less for a clone */
} Overloads;

void global_set_function(DebugInfo *info, const Symbol *symbol, Global *global) {
  Scope *scope = debug_info_describe(info, debug_info_site(info, symbol->address))->frames->scope;
  global->symbol = *symbol;
  global->function_type = scope ? type_from_die(scope->function.debug, &scope->function) : NULL;
}

static bool note_overload(const Symbol *symbol, void *data) {
  Overloads *overloads = data;
  if (symbol->kind != SYMBOL_CODE || strstr(symbol->name, ".cold")) return false;
  g_autofree char *name = demangle_symbol(symbol->name);
  if (strcmp(name, overloads->name) != 0) return false;
  g_autofree char *signature = demangle_signature(symbol->name);
  const char *parameters = name_parameters(signature);
  g_autofree char *as_const = g_strconcat(overloads->wanted, " const", NULL);
  int fit = !*overloads->wanted                              ? 0
            : names_are_equal(parameters, overloads->wanted) ? FITS_EXACTLY
            : names_are_equal(parameters, as_const)          ? FITS_AS_CONST
                                                             : 0;
  if (fit) fit -= symbol_is_clone(symbol->name);
  if (fit > overloads->fit) overloads->chosen = *symbol;
  overloads->fit = MAX(overloads->fit, fit);
  /* A constructor or a destructor has several symbols with one signature. */
  if (!g_ptr_array_find_with_equal_func(overloads->signatures, signature, g_str_equal, NULL))
    g_ptr_array_add(overloads->signatures, g_steal_pointer(&signature));
  return false;
}

char *debug_info_choose_overload(DebugInfo *info, const char *parameters, Global *global) {
  if (!global->has_symbol || global->symbol.kind != SYMBOL_CODE ||
      !g_str_has_prefix(global->symbol.name, "_Z"))
    return NULL;
  g_autofree char *name = demangle_symbol(global->symbol.name);
  g_autofree char *fragment = symbol_fragment(name);
  g_autoptr(GPtrArray) signatures = g_ptr_array_new_with_free_func(g_free);
  Overloads overloads = {name, parameters, .signatures = signatures};
  module_search_symbols(global->symbol.module, fragment, note_overload, &overloads);
  if (overloads.chosen.name) {
    global_set_function(info, &overloads.chosen, global);
    global->is_ambiguous &= signatures->len == 1;
    return NULL;
  }
  if (signatures->len < (*parameters ? 1 : 2)) return NULL;
  g_ptr_array_add(signatures, NULL);
  return g_strjoinv("', '", (char **)signatures->pdata);
}
