#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/spelling.h"
#include "names_private.h"
#include "scope.h"
#include "type_private.h"

enum { SHORT_SEARCH_BYTES = 8 << 20, VTABLE_SLOTS_TRIED = 6, MAX_SCOPES = 16 };

void debug_info_set_search_reach(DebugInfo *info, SearchReach reach) { info->reach = reach; }
bool debug_info_searches_nearby(const DebugInfo *info) { return info->reach == SEARCH_NEARBY; }

SearchScope search_everywhere(DebugInfo *info) {
  SearchScope scope = {info, info->reach};
  info->reach = SEARCH_EVERYWHERE;
  return scope;
}

static bool is_quick_to_search(const ModuleDebug *debug) {
  return debug->main.dwarf && section_bytes(debug->main.info).size <= SHORT_SEARCH_BYTES;
}

static bool may_search(ModuleDebug *debug) {
  return debug->all->reach == SEARCH_EVERYWHERE || is_quick_to_search(debug);
}

bool debug_info_may_search(DebugInfo *info, const Module *module) {
  return may_search(module_debug(info, module));
}

static bool is_class(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
         tag == DW_TAG_enumeration_type;
}

Die names_find_child(Die *parent, const char *name, bool wants_type) {
  FOR_EACH_CHILD (child, parent) {
    int tag = die_tag(&child);
    bool is_wanted = wants_type ? is_class(tag) || tag == DW_TAG_typedef
                                : tag == DW_TAG_variable || tag == DW_TAG_enumerator ||
                                      (tag == DW_TAG_member && die_has(&child, DW_AT_declaration));
    if (is_wanted && die_name(&child) && names_are_equal(die_name_with_arguments(&child), name))
      return child;
    if (!wants_type && tag == DW_TAG_enumeration_type && die_tag(parent) != tag &&
        !die_has(&child, DW_AT_enum_class)) {
      Die enumerator = names_find_child(&child, name, false);
      if (enumerator.debug) return enumerator;
    }
  }
  return (Die){0};
}

typedef struct {
  const char *nested[MAX_SCOPES]; /* what to look for inside the match, innermost first */
  unsigned depth;
  bool wants_class;
  Die found;
} TypeSearch;

/* A unit that has the outer class may still only declare the nested one. */
static bool take_type(Die *die, void *data) {
  TypeSearch *search = data;
  Die at = *die;
  for (unsigned i = search->depth; i-- > 0 && at.debug;) {
    Die outer = type_strip(type_from_die(at.debug, &at))->die;
    at = names_find_child(&outer, search->nested[i], true);
  }
  if (die_has(&at, DW_AT_signature)) at = die_reference(&at, DW_AT_signature);
  if (!at.debug || die_has(&at, DW_AT_declaration)) return false;
  if (search->wants_class && !is_class(die_tag(&at))) return false;
  search->found = at;
  return true;
}

static Die search_types(ModuleDebug *debug, Unit *only, const char *name, bool wants_class) {
  TypeSearch search = {.wants_class = wants_class};
  g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(g_free);
  while (name && search.depth < MAX_SCOPES) {
    if (only ? name_index_search_unit(only, INDEX_TYPES, name, take_type, &search)
             : name_index_search(debug, INDEX_TYPES, name, take_type, &search))
      break;
    search.nested[search.depth++] = name_last_component(name);
    g_ptr_array_add(scopes, name_scope(name));
    name = scopes->pdata[scopes->len - 1];
  }
  return search.found;
}

Die names_find_type_in(ModuleDebug *debug, Unit *only, const char *name) {
  return search_types(debug, only, name, false);
}

/* Compilers describe a class with virtual functions where its vtable is. For std::stringstream and
 * its like that is the C++ library, and a program's own gigabytes would be searched in vain. */
static ModuleDebug *find_runtime_with_class(DebugInfo *info, const char *name) {
  Symbol symbol;
  for (guint i = 0; g_str_has_prefix(name, "std::") && i < info->process->modules->len; i++) {
    Module *module = info->process->modules->pdata[i];
    if (module_is_runtime(module) && module_find_type_info(module, name, &symbol))
      return module_debug(info, module);
  }
  return NULL;
}

static bool is_worth_searching(const ModuleDebug *debug, const ModuleDebug *home) {
  return !home || debug == home || is_quick_to_search(debug);
}

/* The class of the method at `address`, if it has this name. A method's linkage name spells its
 * class just as type_info does. */
static Die class_of_code(ModuleDebug *debug, uint64_t address, const char *name) {
  Unit *unit = unit_at(debug, address - debug->module->bias);
  Die function = unit ? unit_function_at(unit, address - debug->module->bias) : (Die){0};
  Die declaration = die_declaration(&function);
  Die class = function.debug ? die_parent(&declaration) : (Die){0};
  const char *method = is_class(die_tag(&class)) ? die_qualified_name(&function) : NULL;
  g_autofree char *scope = method ? name_scope(method) : NULL;
  return scope && names_are_equal(scope, name) ? class : (Die) { 0 };
}

typedef struct {
  ModuleDebug *debug;
  const char *name;
  unsigned tries_left;
  Die found;
} MethodSearch;

static bool take_method(const Symbol *symbol, void *data) {
  MethodSearch *search = data;
  g_autofree char *method = symbol->kind == SYMBOL_CODE ? demangle_symbol(symbol->name) : NULL;
  g_autofree char *scope = method ? name_scope(method) : NULL;
  if (!scope || !names_are_equal(scope, search->name)) return false;
  Die class = class_of_code(search->debug, symbol->address, search->name);
  if (class.debug && !die_has(&class, DW_AT_declaration)) search->found = class;
  return search->found.debug || !--search->tries_left;
}

/* In large debug info, the symbol of a constructor or destructor leads to its class much sooner
 * than a search does. */
static Die class_of_constructors(DebugInfo *info, const char *name) {
  enum { MOST_TRIED = 3 };
  const char *last = name_last_component(name);
  MethodSearch search = {.name = name};
  if (strpbrk(name, "<(")) return search.found;
  FOR_EACH_POINTER (ModuleDebug, debug, info->modules) {
    ElfFile *file = module_debug_source(debug);
    if (!file || section_bytes(elf_file_section(file, ".debug_info")).size <= SHORT_SEARCH_BYTES)
      continue;
    for (const char *mark = "CD"; *mark && !search.found.debug; mark++) {
      g_autofree char *fragment = g_strdup_printf("%zu%s%c", strlen(last), last, *mark);
      search = (MethodSearch){debug, name, .tries_left = MOST_TRIED};
      module_search_symbols(debug->module, fragment, take_method, &search);
    }
    if (search.found.debug) break;
  }
  return search.found;
}

/* Looks in `first`, which may be NULL, and then in the other modules. */
static Die search_modules(DebugInfo *info, ModuleDebug *first, const char *name, bool wants_class) {
  ModuleDebug *home =
      wants_class && info->reach == SEARCH_EVERYWHERE ? find_runtime_with_class(info, name) : NULL;
  bool is_first_quick = first && is_quick_to_search(first);
  Die found = is_first_quick ? search_types(first, NULL, name, wants_class) : (Die){0};
  if (!found.debug && !home && info->reach == SEARCH_EVERYWHERE)
    found = class_of_constructors(info, name);
  if (!found.debug && first && !is_first_quick && may_search(first) &&
      is_worth_searching(first, home))
    found = search_types(first, NULL, name, wants_class);
  for (guint i = 0; i < info->process->modules->len && !found.debug; i++) {
    ModuleDebug *debug = info->modules->pdata[i];
    if (debug != first && info->reach == SEARCH_EVERYWHERE && is_worth_searching(debug, home))
      found = search_types(debug, NULL, name, wants_class);
  }
  return found;
}

static bool has_another_layout(Die *die, void *data) {
  Die *chosen = data;
  if (die_tag(die) != die_tag(chosen)) return false;
  Die member = die_first_child(die);
  Die chosen_member = die_first_child(chosen);
  return die_number(die, DW_AT_byte_size, 0) != die_number(chosen, DW_AT_byte_size, 0) ||
         g_strcmp0(die_name(&member), die_name(&chosen_member)) != 0;
}

Die names_find_definition(Die *declaration) {
  const char *name = die_qualified_name(declaration);
  if (!name || strstr(name, UNSPELLED_ARGUMENTS)) return (Die){0};
  ModuleDebug *debug = declaration->debug;
  if (strstr(name, "(anonymous namespace)"))
    return search_types(debug, unit_of(declaration), name, true);
  Die found = search_modules(debug->all, debug, name, true);
  /* In C, two files may each have a struct of their own under one name. */
  if (found.debug && die_is_c(&found) &&
      name_index_search(found.debug, INDEX_TYPES, name, has_another_layout, &found))
    return (Die){0};
  return found;
}

Type *debug_info_find_type(DebugInfo *info, const char *name, const NameContext *context) {
  Die *function = context->scope ? &context->scope->function : NULL;
  Die found = {0};
  if (function) {
    Die declaration = die_declaration(function);
    found = search_types(function->debug, unit_of(&declaration), name, false);
  }
  if (context->is_quick && !found.debug) return NULL;
  if (!found.debug && context->module)
    found = search_types(module_debug(info, context->module), NULL, name, false);
  else if (!found.debug)
    found = search_modules(info, function ? function->debug : NULL, name, false);
  return found.debug ? type_from_die(found.debug, &found) : NULL;
}

Type *debug_info_find_constructed(DebugInfo *info, const char *name) {
  Die class = class_of_constructors(info, name);
  return class.debug ? type_from_die(class.debug, &class) : NULL;
}

/* Its own virtual functions lead to a class without any search, even to a local or unnamed one. */
static Die class_of_virtual_functions(DebugInfo *info, const char *name, uint64_t vtable) {
  for (uint64_t slot = 0; slot < VTABLE_SLOTS_TRIED; slot++) {
    uint64_t code = 0;
    if (process_read_word(info->process, vtable + slot * info->process->word_size, &code)) break;
    Module *module = process_module_at(info->process, code);
    if (!module || !process_is_executable(info->process, code)) break;
    Die class = class_of_code(module_debug(info, module), code, name);
    if (class.debug) return class;
  }
  return (Die){0};
}

Type *debug_info_find_class(DebugInfo *info, const char *name, uint64_t vtable) {
  Die class = class_of_virtual_functions(info, name, vtable);
  if (!class.debug) {
    Module *module = process_module_at(info->process, vtable);
    class = search_modules(info, module ? module_debug(info, module) : NULL, name, true);
    if (class.debug && strstr(name, "(anonymous namespace)") &&
        name_index_search(class.debug, INDEX_TYPES, name, has_another_layout, &class))
      return NULL;
  }
  return class.debug ? type_definition(type_from_die(class.debug, &class)) : NULL;
}
