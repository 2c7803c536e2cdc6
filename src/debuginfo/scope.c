#include "scope.h"

#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/image/symbols.h"
#include "lines.h"

/* Appends the blocks and inlined calls around the address, outermost first. */
static bool descend(Die *parent, uint64_t file_address, GArray *path) {
  if (path->len > 2 * DIE_MAX_DEPTH) return false;
  FOR_EACH_CHILD (child, parent) {
    int tag = die_tag(&child);
    if (tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine) continue;
    /* gcc leaves the range off a block that has no variables of its own. */
    bool has_range = die_has(&child, DW_AT_low_pc) || die_has(&child, DW_AT_ranges);
    if (has_range ? !die_covers(&child, file_address) : tag != DW_TAG_lexical_block) continue;
    g_array_append_val(path, child);
    if (descend(&child, file_address, path) || has_range) return true;
    g_array_set_size(path, path->len - 1);
  }
  return false;
}

static void describe_calls(Unit *unit, Die *function, uint64_t file_address, GArray *frames) {
  ModuleDebug *debug = function->debug;
  g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(Die));
  g_array_append_val(path, *function);
  descend(function, file_address, path);
  Die *dies = module_debug_keep(debug, g_memdup2(path->data, path->len * sizeof(Die)));

  for (guint end = path->len, i = end; i-- > 0;) {
    if (die_tag(&dies[i]) == DW_TAG_lexical_block) continue;
    SourceFrame *frame = &g_array_index(frames, SourceFrame, frames->len - 1);
    frame->function = die_qualified_name(&dies[i]);
    frame->scope = module_debug_keep(debug, g_new(Scope, 1));
    *frame->scope = (Scope){.call = dies[i],
                            .function = *function,
                            .blocks = &dies[i + 1],
                            .block_count = end - i - 1,
                            .file_address = file_address};
    end = i;
    if (i == 0) break;
    SourceFrame caller = {
        .file = unit_file_name(unit, die_number(&dies[i], DW_AT_call_file, UINT64_MAX)),
        .line = die_number(&dies[i], DW_AT_call_line, 0),
        .column = die_number(&dies[i], DW_AT_call_column, 0),
        .unit = unit,
    };
    g_array_append_val(frames, caller);
  }
}

static void name_from_symbol(ModuleDebug *debug, Site *site, SourceFrame *frame, Die *function) {
  Symbol symbol;
  if (!module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol)) return;
  if (!site->function_entry && !strstr(symbol.name, ".cold")) site->function_entry = symbol.address;
  g_autofree char *name = demangle_symbol(symbol.name);
  const char *own = die_name(function);
  if (!own || (g_str_has_prefix(symbol.name, "_Z") && strstr(name, own)))
    frame->function = module_debug_intern(debug, name);
}

typedef struct {
  ModuleDebug *debug;
  Site *site;
  const char *own; /* the name that the site was given */
  bool has_own_name;
} TwinSearch;

static bool note_twin(const Symbol *symbol, void *data) {
  TwinSearch *search = data;
  Site *site = search->site;
  g_autofree char *name = demangle_symbol(symbol->name);
  bool is_own = names_are_equal(name, search->own);
  bool is_new = !is_own && site->twin_count < SITE_MOST_TWINS;
  search->has_own_name |= is_own;
  for (unsigned i = 0; i < site->twin_count; i++) is_new &= strcmp(site->twins[i], name) != 0;
  if (is_new) site->twins[site->twin_count++] = module_debug_intern(search->debug, name);
  return site->twin_count == SITE_MOST_TWINS && search->has_own_name;
}

/* Linkers and compilers fold functions whose code is the same, and keep the debug info of one. */
static void find_twins(ModuleDebug *debug, Site *site) {
  TwinSearch search = {debug, site, site_outermost(site)->function, false};
  if (!search.own || !site->function_entry || module_is_runtime(site->module)) return;
  module_visit_function_names(site->module, site->function_entry, note_twin, &search);
  /* Otherwise the symbols only spell its name another way. */
  if (!search.has_own_name) site->twin_count = 0;
}

void site_describe(ModuleDebug *debug, Site *site, bool uses_dwarf) {
  uint64_t file_address = site->address - site->module->bias;
  g_autoptr(GArray) frames = g_array_new(FALSE, TRUE, sizeof(SourceFrame));
  g_array_set_size(frames, 1);
  Unit *unit = uses_dwarf ? unit_at(debug, file_address) : NULL;
  Die function = unit ? unit_function_at(unit, file_address) : (Die){0};
  if (unit) unit_locate(unit, file_address, &g_array_index(frames, SourceFrame, 0));
  if (function.debug) {
    describe_calls(unit, &function, file_address, frames);
    site->function_entry = die_entry(&function) + site->module->bias;
  }
  if (site->reader) site_describe_by_entry(site, frames);
  /* With line tables only, C++ functions have no more than their last name in DWARF. */
  SourceFrame *outermost = &g_array_index(frames, SourceFrame, frames->len - 1);
  if (!outermost->function || (!site->reader && !strstr(outermost->function, "::") &&
                               !die_linkage_name(&function) && !die_is_c(&function)))
    name_from_symbol(debug, site, outermost, &function);
  site->frame_count = frames->len;
  site->frames = module_debug_keep(debug, g_array_steal(frames, NULL));
  if (!site->reader) find_twins(debug, site);
}
