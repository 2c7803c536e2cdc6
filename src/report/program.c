/* What the shell tells of the program: its types, symbols and source. */
#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/compilation.h"
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/type_outline.h"
#include "coreinspect/value/naming.h"
#include "table.h"

json_t *reporter_type(Reporter *reporter, Type *type, bool with_layout, bool *is_incomplete) {
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(reporter->inspector));
  g_autoptr(GArray) lines = type_outline(type, "type = ", with_layout);
  json_t *table = table_create(with_layout);
  if (with_layout) TABLE_ADD(reporter, table, "Offset", "Size", "");
  FOR_EACH_ELEMENT (const OutlineLine, line, lines) {
    g_autoptr(GString) offset = g_string_new(NULL);
    if (line->bit_offset != SIZE_UNKNOWN)
      g_string_printf(offset, "%" G_GUINT64_FORMAT, line->bit_offset / 8);
    if (line->is_bit_field) g_string_append_printf(offset, ":%d", (int)(line->bit_offset % 8));
    Digits size = line->size == SIZE_UNKNOWN ? (Digits){""} : decimal_digits((int64_t)line->size);
    TABLE_ADD(reporter, table, with_layout ? offset->str : NULL, with_layout ? size.text : NULL,
              line->text);
  }
  if (lines->len < OUTLINE_MOST_LINES) return table;
  TABLE_ADD(reporter, table, "... some members are left out: this is over the limit");
  *is_incomplete = true;
  return table;
}

json_t *reporter_symbol(Reporter *reporter, uint64_t address) {
  json_t *table = table_create(false);
  const Module *module = process_module_at(reporter->process, address);
  Symbol symbol;
  if (address_find_symbol(reporter->inspector, address, &symbol)) {
    g_autofree char *name = demangle_symbol(symbol.name);
    bool is_inside = address != symbol.address;
    table_add_line(reporter, table, "%s%s%s%s in %s", name,
                   strstr(symbol.name, ".cold") ? ".cold" : "", is_inside ? " + " : "",
                   is_inside ? decimal_digits((int64_t)(address - symbol.address)).text : "",
                   module->path);
  } else if (module) {
    table_add_line(reporter, table, "No symbol covers %s, which is %s+%s.",
                   hex_digits(address).text, module->name, hex_digits(address - module->bias).text);
  } else {
    table_add_line(reporter, table, "No symbol covers %s, which is %s.", hex_digits(address).text,
                   process_is_mapped(reporter->process, address) ? "in no module" : "not mapped");
  }
  return table;
}

enum { MOST_SYMBOLS = 10000 };

typedef struct {
  char *name;
  Symbol symbol;
} Match;

typedef struct {
  const GRegex *pattern;
  bool wants_code;
  GArray *matches;
} SymbolSearch;

static void match_clear(void *match) { g_free(((Match *)match)->name); }

static int compare_matches(const void *left, const void *right) {
  return strcmp(((const Match *)left)->name, ((const Match *)right)->name);
}

static bool note_match(const Symbol *symbol, void *data) {
  const SymbolSearch *search = data;
  if ((symbol->kind == SYMBOL_CODE) != search->wants_code || strstr(symbol->name, ".cold"))
    return false;
  g_autofree char *name = demangle_symbol(symbol->name);
  if (!g_regex_match(search->pattern, name, 0, NULL)) return false;
  Match match = {demangle_signature(symbol->name), *symbol};
  return g_array_append_val(search->matches, match)->len > MOST_SYMBOLS;
}

json_t *reporter_symbol_table(Reporter *reporter, const GRegex *pattern, bool wants_code,
                              bool *is_incomplete) {
  g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(Match));
  g_array_set_clear_func(matches, match_clear);
  FOR_EACH_POINTER (Module, module, reporter->process->modules)
    if (matches->len <= MOST_SYMBOLS)
      module_search_symbols(module, "", note_match, &(SymbolSearch){pattern, wants_code, matches});
  bool is_cut = matches->len > MOST_SYMBOLS;
  g_array_set_size(matches, matches->len - is_cut);
  g_array_sort(matches, compare_matches);
  json_t *table = table_create(matches->len);
  if (matches->len)
    TABLE_ADD(reporter, table, "Address", "Size", "Module", "Name");
  else
    TABLE_ADD(reporter, table, "No symbol matches.");
  const Match *previous = NULL;
  FOR_EACH_ELEMENT (const Match, match, matches) {
    const Symbol *symbol = &match->symbol;
    if (!previous || previous->symbol.address != symbol->address ||
        compare_matches(previous, match))
      TABLE_ADD(
          reporter, table,
          symbol->kind == SYMBOL_THREAD_LOCAL ? "thread-local" : hex_digits(symbol->address).text,
          decimal_digits((int64_t)symbol->size).text, symbol->module->name, match->name);
    previous = match;
  }
  if (is_cut)
    table_add_line(reporter, table, "... more than %d match; narrow the pattern", MOST_SYMBOLS);
  *is_incomplete |= is_cut;
  return table;
}

json_t *reporter_line(Reporter *reporter, uint64_t address) {
  DebugInfo *info = inspector_debug_info(reporter->inspector);
  const Site *site = debug_info_describe(info, debug_info_site(info, address));
  json_t *table = table_create(false);
  g_autofree char *label = address_label(reporter, address);
  if (!site->frames->file)
    table_add_line(reporter, table, "The debug info has no line for %s.", label);
  for (const SourceFrame *source = site->frames; source <= site_outermost(site) && source->file;
       source++)
    table_add_line(reporter, table, "%s%s %s (%s:%u)", source == site->frames ? label : " ",
                   source == site->frames ? " is in" : " inlined into",
                   source->function ? source->function : "??", source->file, source->line);
  return table;
}

json_t *reporter_source_facts(Reporter *reporter, const SourceFrame *source) {
  json_t *table = table_create(false);
  if (source->file)
    table_add_line(reporter, table, "Current source file is %s", source->file);
  else
    table_add_line(reporter, table, "The debug info names no source file for this frame.");
  const char *producer = source->scope ? scope_compilation(source->scope).producer : "";
  if (*producer) table_add_line(reporter, table, "Producer is %s.", producer);
  return table;
}

/* Nothing records the length of a vtable, but what follows it starts with an offset or with data.
 * gcc leaves the slots of an abstract class's destructors null. */
json_t *reporter_vtable(Reporter *reporter, uint64_t object, const char *class) {
  enum { MOST_SLOTS = 4096, NULL_DESTRUCTORS = 2 };
  const Process *process = reporter->process;
  uint64_t vtable = process_word_or_zero(process, object);
  Symbol symbol;
  uint64_t slots = address_find_symbol(reporter->inspector, vtable - 1, &symbol)
                       ? (symbol.address + symbol.size - vtable) / process->word_size
                       : MOST_SLOTS;
  json_t *table = table_create(false);
  table_add_line(reporter, table, "vtable for '%s' @ %s (subobject @ %s):", class,
                 hex_digits(vtable).text, hex_digits(object).text);
  for (uint64_t i = 0, nulls = 0; i < MIN(slots, MOST_SLOTS) && nulls <= NULL_DESTRUCTORS; i++) {
    uint64_t function = process_word_or_zero(process, vtable + i * process->word_size);
    nulls = function ? 0 : nulls + 1;
    if (!function) continue;
    if (!process_is_executable(process, function)) break;
    g_autofree char *label = address_label(reporter, function);
    table_add_line(reporter, table, "[%" G_GUINT64_FORMAT "]: %s", i, label);
  }
  return table;
}

json_t *reporter_listing(Reporter *reporter, const char *file, Range lines, uint64_t marked) {
  SourceSpan span = {(char *)file, (int64_t)lines.start, .column = -1, .is_checked = true};
  json_t *listing = build_source(reporter, &span, 0, (int64_t)(lines.end - lines.start) - 1);
  put(listing, "line", json_integer((json_int_t)marked));
  return listing;
}
