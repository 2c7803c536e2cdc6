/* Finds a global through its ELF symbol, which names the module and the address in use, and only
 * then through DWARF, which has the type. */
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/spelling.h"
#include "names_private.h"
#include "scope.h"
#include "type_private.h"
#include "variable_private.h"

typedef struct {
  const char *name;
  bool wants_code;
  bool found, is_ambiguous;
  Symbol symbol;
} SymbolSearch;

/* The demangler spells out the inline namespaces that a name may leave out; DWARF knows them. */
static bool take_symbol(const Symbol *symbol, void *data) {
  SymbolSearch *search = data;
  if ((symbol->kind == SYMBOL_CODE) != search->wants_code ||
      (search->wants_code && strstr(symbol->name, ".cold")))
    return false;
  g_autofree char *name = demangle_symbol(symbol->name);
  if (!names_are_equal(name, search->name)) return false;
  /* A function comes before its clones, and they are no rivals unless they have the same symbol. */
  bool is_clone = symbol_is_clone(symbol->name);
  bool has_clone = search->found && symbol_is_clone(search->symbol.name);
  if (!search->found || (has_clone && !is_clone))
    search->symbol = *symbol;
  else if (!is_clone || strcmp(symbol->name, search->symbol.name) == 0)
    search->is_ambiguous |= symbol->address != search->symbol.address;
  search->found = true;
  return symbol->is_exported;
}

/* Mangling spells an operator in two letters, so its class or namespace has to do. */
char *symbol_fragment(const char *name) {
  const char *last = name_last_component(name);
  size_t length = strlen("operator");
  if (!g_str_has_prefix(last, "operator") || !last[length] || last[length] == '_' ||
      g_ascii_isalnum(last[length]))
    return g_strndup(last, strcspn(last, "<"));
  g_autofree char *scope = name_scope(name);
  return scope ? symbol_fragment(scope) : g_strdup("_Z");
}

static SymbolSearch search_symbols(Module *module, const char *name, bool wants_code) {
  g_autofree char *fragment = symbol_fragment(name);
  SymbolSearch search = {.name = name, .wants_code = wants_code};
  if (*fragment) module_search_symbols(module, fragment, take_symbol, &search);
  return search;
}

bool module_find_demangled(Module *module, const char *name, Symbol *symbol) {
  SymbolSearch search = search_symbols(module, name, false);
  if (!search.found) search = search_symbols(module, name, true);
  *symbol = search.symbol;
  return search.found;
}

bool module_find_type_info(Module *module, const char *class, Symbol *symbol) {
  const char *last = name_last_component(class);
  g_autofree char *fragment = g_strndup(last, strcspn(last, "<"));
  g_autofree char *name = g_strconcat("typeinfo for ", class, NULL);
  SymbolSearch search = {.name = name};
  if (module) module_search_symbols(module, fragment, take_symbol, &search);
  *symbol = search.symbol;
  return search.found;
}

typedef struct {
  DebugInfo *info;
  const char *pattern;
  FunctionVisitor visit;
  void *data;
} FunctionSearch;

static bool visit_function(const Symbol *symbol, void *data) {
  const FunctionSearch *search = data;
  g_autofree char *name = symbol->kind == SYMBOL_CODE ? demangle_symbol(symbol->name) : NULL;
  if (!name || !name_matches(search->pattern, name)) return false;
  const Site *site =
      debug_info_describe(search->info, debug_info_site(search->info, symbol->address));
  return search->visit(site_outermost(site), search->data);
}

bool debug_info_find_functions(DebugInfo *info, Module *module, const char *pattern,
                               FunctionVisitor visit, void *data) {
  const char *last = name_last_component(pattern);
  g_autofree char *fragment =
      g_strndup(last, g_str_has_prefix(last, "operator") ? 0 : strcspn(last, "<*"));
  return module_search_symbols(module, fragment, visit_function,
                               &(FunctionSearch){info, pattern, visit, data});
}

/* A library's references go through its GOT, which says what the dynamic linker bound them to. */
static void bind(const Process *process, const Module *user, Symbol *symbol) {
  if (!symbol->is_exported) return;
  g_autofree char *name = g_strndup(symbol->name, strcspn(symbol->name, "@"));
  uint64_t slot = symbol->kind == SYMBOL_DATA ? module_find_got_slot(user, name) : 0;
  uint64_t address = 0;
  if (slot && !process_read_word(process, slot, &address) && process_module_at(process, address)) {
    symbol->address = address;
    symbol->module = process_module_at(process, address);
  } else if (symbol->kind == SYMBOL_THREAD_LOCAL && symbol->module != process->executable) {
    /* Libraries opened with RTLD_LOCAL do not bind to one another, but all bind to the program. */
    Symbol first;
    if (process_find_export(process, name, &first) && first.module == process->executable)
      *symbol = first;
  }
}

typedef struct {
  const NameContext *context;
  const Symbol *symbol; /* that the entry must describe, or NULL */
  const char *inner;    /* if set, the entry is a function and this is its static */
  Die found, declaration;
} DieSearch;

static bool is_in_file(Die *die, const char *file) {
  Die declaration = die_declaration(die);
  Die unit = die_unit(&declaration);
  const char *name = die_name(&unit);
  if (!name || !g_str_has_suffix(name, file)) return false;
  size_t rest = strlen(name) - strlen(file);
  return rest == 0 || name[rest - 1] == '/';
}

static Absence offset_as_address(const FrameContext *context, Module *module, uint64_t offset,
                                 uint64_t *address) {
  (void)context;
  (void)module;
  *address = offset;
  return PRESENT;
}

/* clang keeps a variable that only ever has two values in one byte, and describes it by a formula
 * that starts from that byte's address. */
static bool is_computed(const Variable *variable) {
  return variable && variable_address_length(variable) &&
         variable->expression.ops[variable->expression.count - 1].atom == DW_OP_stack_value;
}

static bool is_at(Die *die, const Symbol *symbol) {
  FrameContext context = {die->debug->all->process, .thread_local_address = offset_as_address};
  const Variable *variable = variable_from_die(die, 0);
  Expression place = variable->expression;
  if (is_computed(variable)) place.count = variable_address_length(variable);
  uint64_t address = 0;
  return place.count && !expression_compute(&place, &context, &address) &&
         address == symbol->address;
}

static bool take_variable(Die *die, void *data) {
  DieSearch *search = data;
  if (search->context->file && !is_in_file(die, search->context->file)) return false;
  bool is_defined = die_has(die, DW_AT_location) || die_has(die, DW_AT_const_value);
  if (!is_defined && !search->declaration.debug) search->declaration = *die;
  /* For what is visible everywhere, any declaration will do that has the whole type. */
  bool fits = !search->symbol ? is_defined
              : die_flag(die, DW_AT_external) && search->symbol->is_exported
                  ? is_defined || type_kind(type_of_die(die)) != TYPE_ARRAY
                  : is_defined && is_at(die, search->symbol);
  if (fits) search->found = *die;
  return fits;
}

static bool take_static_of(Die *parent, DieSearch *search, unsigned depth) {
  FOR_EACH_CHILD (child, parent) {
    int tag = die_tag(&child);
    if (tag == DW_TAG_variable && g_strcmp0(die_name(&child), search->inner) == 0 &&
        variable_is_static(variable_from_die(&child, 0)) && take_variable(&child, search))
      return true;
    if (tag == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH &&
        take_static_of(&child, search, depth + 1))
      return true;
  }
  return false;
}

static bool take_function_static(Die *function, void *search) {
  return take_static_of(function, search, 0);
}

static bool search_index(ModuleDebug *debug, Unit *unit, IndexKind kind, const char *name,
                         DieVisitor visit, DieSearch *search) {
  return unit ? name_index_search_unit(unit, kind, name, visit, search)
              : name_index_search(debug, kind, name, visit, search);
}

/* In one unit, or with no unit in the whole module. */
static bool search_dwarf(ModuleDebug *debug, Unit *unit, const char *name, DieSearch *search) {
  g_autofree char *scope = name_scope(name);
  search->inner = name_last_component(name);
  bool is_in_function = search->symbol && g_str_has_prefix(search->symbol->name, "_ZZ");
  if (!is_in_function && search_index(debug, unit, INDEX_VARIABLES, name, take_variable, search))
    return true;
  if (!scope) return false;
  Die class = is_in_function ? (Die){0} : names_find_type_in(debug, unit, scope);
  Type *definition = class.debug ? type_definition(type_from_die(debug, &class)) : NULL;
  Die member = definition ? names_find_child(&definition->die, search->inner, false) : (Die){0};
  if (member.debug) return take_variable(&member, search);
  return search_index(debug, unit, INDEX_FUNCTIONS, scope, take_function_static, search);
}

static Unit *unit_with_code(ModuleDebug *debug, uint64_t address) {
  return address ? unit_at(debug, address - debug->module->bias) : NULL;
}

static const Variable *describe_symbol(DebugInfo *info, const char *name, const Symbol *symbol) {
  DieSearch search = {&(NameContext){0}, .symbol = symbol};
  ModuleDebug *debug = module_debug(info, symbol->module);
  NearbyCode nearby = module_code_near_symbol(symbol);
  for (size_t i = 0; i < G_N_ELEMENTS(nearby.addresses); i++) {
    Unit *unit = unit_with_code(debug, nearby.addresses[i]);
    if (unit && search_dwarf(debug, unit, name, &search))
      return variable_from_die(&search.found, 0);
  }
  if (search_dwarf(debug, NULL, name, &search)) return variable_from_die(&search.found, 0);
  /* A copy relocation puts a library's variable into the program. */
  for (guint i = 0; i < info->process->modules->len && symbol->is_exported; i++) {
    ModuleDebug *other = info->modules->pdata[i];
    if (other != debug && search_symbols(other->module, name, false).found &&
        search_dwarf(other, NULL, name, &search))
      return variable_from_die(&search.found, 0);
  }
  return search.declaration.debug ? variable_from_die(&search.declaration, 0) : NULL;
}

static Die variable_under(Die *parent, const Symbol *symbol, unsigned depth) {
  FOR_EACH_CHILD (child, parent) {
    int tag = die_tag(&child);
    if (tag == DW_TAG_variable && die_has_one_location(&child) && is_at(&child, symbol))
      return child;
    Die found = (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) && depth < DIE_MAX_DEPTH
                    ? variable_under(&child, symbol, depth + 1)
                    : (Die){0};
    if (found.debug) return found;
  }
  return (Die){0};
}

const Variable *debug_info_static_of_symbol(DebugInfo *info, const Symbol *symbol) {
  ModuleDebug *debug = module_debug(info, symbol->module);
  if (!module_debug_open(debug) || !debug->main.info) return NULL;
  Unit *unit = unit_with_code(debug, module_code_near_symbol(symbol).addresses[0]);
  Die found = unit ? variable_under(&unit->root, symbol, 0) : (Die){0};
  for (uint64_t offset = 0; !found.debug && debug_info_may_search(info, symbol->module) &&
                            (unit = unit_next(debug, &debug->main, &offset));)
    found = variable_under(&unit->root, symbol, 0);
  const Variable *variable = die_name(&found) ? variable_from_die(&found, 0) : NULL;
  return is_computed(variable) ? NULL : variable;
}

static bool use_data_symbol(DebugInfo *info, const char *name, const Symbol *symbol,
                            Global *global) {
  *global = (Global){describe_symbol(info, name, symbol), .symbol = *symbol};
  global->has_symbol = !is_computed(global->variable);
  bind(info->process, symbol->module, &global->symbol);
  return true;
}

static bool find_by_symbol(DebugInfo *info, Module *module, const char *name, bool wants_code,
                           Global *global) {
  SymbolSearch search = search_symbols(module, name, wants_code);
  if (!search.found) return false;
  *global = (Global){.has_symbol = true, .symbol = search.symbol};
  global->is_ambiguous = search.is_ambiguous && !search.symbol.is_exported;
  if (wants_code)
    global_set_function(info, &search.symbol, global);
  else if (!global->is_ambiguous)
    use_data_symbol(info, name, &search.symbol, global);
  return true;
}

static bool use_definition(DebugInfo *info, Die *die, Global *global) {
  *global = (Global){.variable = variable_from_die(die, 0)};
  global->has_symbol =
      die_flag(die, DW_AT_external) && !die_has(die, DW_AT_const_value) &&
      !is_computed(global->variable) &&
      module_find_symbol(die->debug->module, die_symbol_name(die), &global->symbol);
  if (global->has_symbol) bind(info->process, die->debug->module, &global->symbol);
  return true;
}

typedef enum { BY_DATA_SYMBOL, BY_CODE_SYMBOL, BY_DWARF, WAYS } Way;

bool debug_info_find_global(DebugInfo *info, const char *name, const NameContext *context,
                            Global *global) {
  if (context->symbol) return use_data_symbol(info, name, context->symbol, global);
  DieSearch search = {.context = context};
  Module *own = context->module;
  if (context->scope && !context->file) {
    Die *function = &context->scope->function;
    Die declaration = die_declaration(&context->scope->call);
    own = function->debug->module;
    /* Under LTO the entry with the address is in the one unit, and its declaration in the other. */
    if (search_dwarf(function->debug, unit_of(&declaration), name, &search))
      return use_definition(info, &search.found, global);
    Die unit = die_unit(&declaration);
    NameContext in_own_file = {.file = die_name(&unit)};
    DieSearch linked = {.context = &in_own_file};
    if (search.declaration.debug && !die_flag(&search.declaration, DW_AT_external) &&
        in_own_file.file && search_dwarf(function->debug, NULL, name, &linked))
      return use_definition(info, &linked.found, global);
  }
  /* A program's constant must not lose to a private variable of the C library, nor a mistyped name
   * find one of its enumerators. */
  for (int in_runtime = 0; in_runtime < 2; in_runtime++) {
    for (Way way = context->file ? BY_DWARF : BY_DATA_SYMBOL;
         way <
         (context->is_quick || (in_runtime && !context->file && !(own && module_is_runtime(own)))
              ? BY_DWARF
              : WAYS);
         way++) {
      for (int i = -1; i < (context->module ? 0 : (int)info->process->modules->len); i++) {
        Module *module = i < 0 ? own : info->process->modules->pdata[i];
        if (!module || (i >= 0 && module == own) || module_is_runtime(module) != in_runtime)
          continue;
        if (way != BY_DWARF && find_by_symbol(info, module, name, way == BY_CODE_SYMBOL, global))
          return true;
        if (way == BY_DWARF && search_dwarf(module_debug(info, module), NULL, name, &search))
          return use_definition(info, &search.found, global);
      }
    }
    /* What the program declares can only be something that the runtime exports. */
    Symbol exported;
    if (search.declaration.debug &&
        (!die_flag(&search.declaration, DW_AT_external) ||
         !process_find_export(info->process, die_symbol_name(&search.declaration), &exported)))
      break;
  }
  return search.declaration.debug && use_definition(info, &search.declaration, global);
}

/* The declaration has the type and a symbol has the place, so no debug info is searched. */
static Global find_static_member(Type *class, Die *declaration) {
  DebugInfo *info = class->owner->all;
  Global global = {.variable = variable_from_die(declaration, 0)};
  if (die_has(declaration, DW_AT_const_value)) return global;
  g_autofree char *name = g_strconcat(type_class_name(class), "::", die_name(declaration), NULL);
  Module *own = class->owner->module;
  SymbolSearch search = search_symbols(own, name, false);
  for (guint i = 0; i < info->process->modules->len && !search.found; i++)
    if (info->process->modules->pdata[i] != own)
      search = search_symbols(info->process->modules->pdata[i], name, false);
  if (!search.found) return global;
  global.is_ambiguous = search.is_ambiguous && !search.symbol.is_exported;
  global.has_symbol = true;
  global.symbol = search.symbol;
  /* The definition knows better: of an array's length, or that the compiler has shrunk it. */
  if (!global.is_ambiguous && search.symbol.size != type_size(type_of_die(declaration))) {
    Global defined;
    use_data_symbol(info, name, &search.symbol, &defined);
    if (defined.variable) return defined;
  }
  bind(info->process, search.symbol.module, &global.symbol);
  return global;
}

const Global *type_static_members(Type *class, size_t *count) {
  class = type_definition(class);
  if (class && class->die.debug && !class->statics_listed) {
    class->statics_listed = true;
    g_autoptr(GArray) statics = g_array_new(FALSE, FALSE, sizeof(Global));
    FOR_EACH_CHILD (child, &class->die) {
      if (!die_is_static_member(&child) || !die_name(&child) || die_flag(&child, DW_AT_artificial))
        continue;
      Global global = find_static_member(class, &child);
      g_array_append_val(statics, global);
    }
    class->statics = module_debug_keep(class->owner, g_array_steal(statics, &class->static_count));
  }
  *count = class ? class->static_count : 0;
  return class ? class->statics : NULL;
}
