#include "coreinspect/debuginfo/calls.h"

#include "coreinspect/image/symbols.h"
#include "machine.h"
#include "scope.h"

enum { MAX_VISITS = 256 };

struct CallSite {
  Die die;
  uint64_t pc;            /* in the process */
  bool is_at_instruction; /* clang gives a tail call's own address, not the one after it */
  bool is_tail_call, target_sought;
  uint64_t target;
};

typedef struct {
  uint64_t entry;
  bool lists_all_tail_calls;
  int8_t may_reenter; /* 1 or -1 once known */
  CallSite *calls;
  size_t call_count;
} Function;

static void add_call(Die *die, GArray *calls) {
  Dwarf_Attribute attribute;
  CallSite call = {.die = *die};
  call.is_tail_call = die_has(die, DW_AT_call_tail_call) || die_has(die, DW_AT_GNU_tail_call);
  if (!dwarf_attr(&die->raw, DW_AT_call_return_pc, &attribute) &&
      !dwarf_attr(&die->raw, DW_AT_low_pc, &attribute)) {
    if (!dwarf_attr(&die->raw, DW_AT_call_pc, &attribute)) return;
    call.is_at_instruction = true;
  }
  if (dwarf_formaddr(&attribute, &call.pc) != 0) return;
  call.pc += die->debug->module->bias;
  g_array_append_val(calls, call);
}

static void collect_calls(Die *parent, GArray *calls, unsigned depth) {
  FOR_EACH_CHILD (child, parent) {
    int tag = die_tag(&child);
    if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
      add_call(&child, calls);
    else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
             depth < DIE_MAX_DEPTH)
      collect_calls(&child, calls, depth + 1);
  }
}

static Function *function_of(Die *die) {
  ModuleDebug *debug = die->debug;
  if (!debug->functions) debug->functions = g_hash_table_new(NULL, NULL);
  Function *function = g_hash_table_lookup(debug->functions, die->raw.addr);
  if (function) return function;
  function = module_debug_keep(debug, g_new0(Function, 1));
  function->entry = die_entry(die) + debug->module->bias;
  function->lists_all_tail_calls =
      die_has(die, DW_AT_call_all_calls) || die_has(die, DW_AT_call_all_tail_calls) ||
      die_has(die, DW_AT_GNU_all_call_sites) || die_has(die, DW_AT_GNU_all_tail_call_sites);
  g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(CallSite));
  collect_calls(die, calls, 0);
  function->calls = module_debug_keep(debug, g_array_steal(calls, &function->call_count));
  g_hash_table_insert(debug->functions, die->raw.addr, function);
  return function;
}

static Function *function_at_site(const Site *site) {
  Scope *scope = site->frames->scope;
  return scope ? function_of(&scope->function) : NULL;
}

static Function *function_entered_at(DebugInfo *info, uint64_t entry) {
  Module *module = process_module_at(info->process, entry);
  Unit *unit = module ? unit_at(module_debug(info, module), entry - module->bias) : NULL;
  Die die = unit ? unit_function_at(unit, entry - module->bias) : (Die){0};
  Function *function = die.debug ? function_of(&die) : NULL;
  return function && function->entry == entry ? function : NULL;
}

const CallSite *call_site_at(const Site *site, uint64_t pc, bool is_tail_call) {
  const Function *function = function_at_site(site);
  for (size_t i = 0; function && i < function->call_count; i++)
    if (function->calls[i].pc == pc && function->calls[i].is_tail_call == is_tail_call)
      return &function->calls[i];
  return NULL;
}

uint64_t call_site_pc(const CallSite *call) { return call->pc; }
uint64_t call_site_address(const CallSite *call) { return call->pc - !call->is_at_instruction; }

bool call_site_is_indirect(const CallSite *call) {
  Die die = call->die;
  return die_has(&die, DW_AT_call_target) || die_has(&die, DW_AT_GNU_call_site_target);
}

static Die origin_of(const CallSite *call) {
  Die die = call->die;
  Dwarf_Attribute reference;
  return dwarf_attr(&die.raw, DW_AT_call_origin, &reference) ? die_follow(die.debug, &reference)
                                                             : die_origin(&die);
}

/* Where a direct call goes, or 0. Names, not origins, tell a function from its clones. */
static uint64_t direct_target(const CallSite *constant_call) {
  CallSite *call = (CallSite *)constant_call;
  if (call->target_sought) return call->target;
  call->target_sought = true;
  ModuleDebug *debug = call->die.debug;
  Die origin = origin_of(call);
  const char *name = die_symbol_name(&origin);
  Symbol symbol;
  if (die_entry(&origin))
    call->target = die_entry(&origin) + debug->module->bias;
  else if (name && (module_find_symbol(debug->module, name, &symbol) ||
                    process_find_export(debug->all->process, name, &symbol)))
    call->target = symbol.address;
  return call->target;
}

static bool read_expression(Die *die, unsigned name, unsigned older_name, uint64_t file_address,
                            Expression *expression) {
  Dwarf_Attribute attribute;
  return (dwarf_attr(&die->raw, name, &attribute) ||
          dwarf_attr(&die->raw, older_name, &attribute)) &&
         !expression_from_attribute(die->debug, &attribute, file_address, expression);
}

static uint64_t target_of(const CallSite *call, const FrameContext *caller) {
  Die die = call->die;
  Expression expression;
  uint64_t target = 0;
  if (!read_expression(&die, DW_AT_call_target, DW_AT_GNU_call_site_target, 0, &expression))
    return direct_target(call);
  return caller && !expression_compute(&expression, caller, &target) ? target : 0;
}

bool call_site_enters(const CallSite *call, const FrameContext *caller, const Site *callee) {
  if (!callee->function_entry) return false;
  Die origin = origin_of(call);
  const char *name = die_entry(&origin) ? NULL : die_symbol_name(&origin);
  /* The usual case, which needs no search of any other module. */
  if (name && module_function_is_named(callee->module, callee->function_entry, name)) return true;
  return target_of(call, caller) == callee->function_entry;
}

typedef struct {
  DebugInfo *info;
  const Site *goal;
  const CallSite *path[MAX_TAIL_CALLS]; /* outermost first */
  unsigned visits;
  bool is_uncertain; /* some tail call may lead anywhere */
  unsigned path_count, common_start, common_end, length;
  const CallSite *first_path[MAX_TAIL_CALLS];
} Search;

static void note_path(Search *search, unsigned length) {
  if (search->path_count++ == 0) {
    memcpy(search->first_path, search->path, sizeof search->path);
    search->length = search->common_start = search->common_end = length;
    return;
  }
  unsigned same = 0;
  while (same < MIN(length, search->common_start) && search->path[same] == search->first_path[same])
    same++;
  search->common_start = same;
  for (same = 0; same < MIN(length, search->common_end); same++)
    if (search->path[length - 1 - same] != search->first_path[search->length - 1 - same]) break;
  search->common_end = same;
}

static void follow_tail_calls(Search *search, uint64_t entry, unsigned depth) {
  /* The C and C++ runtimes do not know the program's functions, and do not end in a jump to one. */
  const Module *module = process_module_at(search->info->process, entry);
  if (module && module != search->goal->module && module_is_runtime(module)) return;
  const Function *function = entry ? function_entered_at(search->info, entry) : NULL;
  if (!function || !function->lists_all_tail_calls || depth == MAX_TAIL_CALLS ||
      ++search->visits > MAX_VISITS) {
    search->is_uncertain = true;
    return;
  }
  for (size_t i = 0; i < function->call_count && !search->is_uncertain; i++) {
    const CallSite *call = &function->calls[i];
    bool is_new = call->is_tail_call;
    for (unsigned j = 0; j < depth; j++) is_new &= search->path[j] != call;
    if (!is_new) continue;
    search->path[depth] = call;
    if (call_site_enters(call, NULL, search->goal))
      note_path(search, depth + 1);
    else
      follow_tail_calls(search, target_of(call, NULL), depth + 1);
  }
}

void call_site_find_tail_calls(const CallSite *call, const FrameContext *caller, const Site *callee,
                               TailCalls *found) {
  found->count = 0;
  if (!callee->function_entry || call_site_enters(call, caller, callee)) return;
  Search search = {.info = call->die.debug->all, .goal = callee};
  uint64_t target = target_of(call, caller);
  /* Those frames would be as little shown as the callee's. */
  if (callee->is_sketch && process_module_at(search.info->process, target) == callee->module)
    return;
  follow_tail_calls(&search, target, 0);
  for (unsigned i = search.length; i-- > 0 && !search.is_uncertain;)
    if (i < search.common_start || i >= search.length - search.common_end)
      found->calls[found->count++] = search.first_path[i];
}

bool function_may_reenter(const Site *site) {
  Function *function = function_at_site(site);
  if (!function) return true;
  if (!function->may_reenter) {
    Search search = {.info = site->frames->scope->function.debug->all, .goal = site};
    follow_tail_calls(&search, function->entry, 0);
    function->may_reenter = search.is_uncertain || search.path_count ? 1 : -1;
  }
  return function->may_reenter > 0;
}

static bool is_parameter(Die *parameter, EntryKey key) {
  Dwarf_Attribute attribute;
  Dwarf_Op *ops = NULL;
  size_t count = 0;
  if (key.parameter) {
    Die named = die_has(parameter, DW_AT_call_parameter)
                    ? die_reference(parameter, DW_AT_call_parameter)
                    : die_origin(parameter);
    return named.debug && named.raw.addr == key.parameter;
  }
  if (!dwarf_attr(&parameter->raw, DW_AT_location, &attribute) ||
      dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1)
    return false;
  if (ops->atom == DW_OP_regx) return ops->number == key.register_number;
  return ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31 &&
         ops->atom - DW_OP_reg0 == (int)key.register_number;
}

Absence call_site_argument(const CallSite *call, EntryKey key, const FrameContext *caller,
                           WideWord *value) {
  Die die = call->die;
  FOR_EACH_CHILD (parameter, &die) {
    Expression expression;
    if (is_parameter(&parameter, key) &&
        read_expression(
            &parameter, key.is_dereferenced ? DW_AT_call_data_value : DW_AT_call_value,
            key.is_dereferenced ? DW_AT_GNU_call_site_data_value : DW_AT_GNU_call_site_value, 0,
            &expression))
      return expression_compute_wide(&expression, caller, NULL, value) ? ABSENT_OPTIMIZED_OUT
                                                                       : PRESENT;
  }
  return ABSENT_OPTIMIZED_OUT;
}
