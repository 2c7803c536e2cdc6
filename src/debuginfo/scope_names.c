/* What blocks declare besides their variables. */
#include "names_private.h"
#include "scope.h"
#include "variable_private.h"

/* Visits the children of each block from the innermost outwards, those of its origin too. */
static bool visit_declarations(Scope *scope, DieVisitor visit, void *data) {
  for (unsigned i = scope->block_count + 1; i-- > 0;) {
    Die *own = i ? &scope->blocks[i - 1] : &scope->call;
    Die blocks[] = {*own, die_has(own, DW_AT_abstract_origin) ? die_origin(own) : (Die){0}};
    for (size_t j = 0; j < G_N_ELEMENTS(blocks); j++) {
      FOR_EACH_CHILD (child, &blocks[j]) {
        if (visit(&child, data)) return true;
      }
    }
  }
  return false;
}

typedef struct {
  const char *name;
  const Variable **constant;
  const char **imported;
} Search;

static bool declares(Die *die, void *data) {
  const Search *search = data;
  if (die_tag(die) == DW_TAG_enumeration_type && !die_has(die, DW_AT_enum_class)) {
    Die enumerator = names_find_child(die, search->name, false);
    if (enumerator.debug) *search->constant = variable_from_die(&enumerator, 0);
    return enumerator.debug;
  }
  Die used =
      die_tag(die) == DW_TAG_imported_declaration ? die_reference(die, DW_AT_import) : (Die){0};
  if (g_strcmp0(die_name(&used), search->name) == 0) *search->imported = die_qualified_name(&used);
  return *search->imported;
}

bool scope_find_declared(Scope *scope, const char *name, const Variable **constant,
                         const char **imported) {
  *constant = NULL;
  *imported = NULL;
  return visit_declarations(scope, declares, &(Search){name, constant, imported});
}

static bool note_namespace(Die *die, void *names) {
  Die used = die_tag(die) == DW_TAG_imported_module ? die_reference(die, DW_AT_import) : (Die){0};
  const char *name = die_qualified_name(&used);
  if (name && !g_ptr_array_find(names, name, NULL)) g_ptr_array_add(names, (void *)name);
  return false;
}

GPtrArray *scope_used_namespaces(Scope *scope) {
  GPtrArray *names = g_ptr_array_new();
  visit_declarations(scope, note_namespace, names);
  Die declaration = die_declaration(&scope->call);
  Die unit = die_unit(&declaration);
  FOR_EACH_CHILD (child, &unit) note_namespace(&child, names);
  return names;
}
