/* Goes through all of a module's symbols, for a name that no index has. */
#include "symbol_table.h"

/* A window ends with a whole name. Each is let go once it is read, since all may take 100 MB. */
static void scan_names(const SymbolTable *table, NamesVisitor visit, void *data) {
  enum { WINDOW = 4 << 20 };
  for (size_t start = 0, end = 0; table->count && start < table->names.size; start = end) {
    end = MIN(start + WINDOW, table->names.size - 1);
    end += strlen((const char *)table->names.data + end) + 1;
    Bytes window = bytes_slice(table->names, start, end - start);
    visit(window, data);
    elf_file_release(table->file, window);
  }
}

void module_scan_symbol_names(Module *module, NamesVisitor visit, void *data) {
  scan_names(symbol_table_of(module, FULL), visit, data);
  if (module->embedded_symbols) scan_names(symbol_table_of(module, EXPORTS), visit, data);
}

/* Where a name may start that contains `fragment`. Names share their ends, so each is a range. */
static GArray *starts_of_names_with(const SymbolTable *table, const char *fragment) {
  GArray *starts = g_array_new(FALSE, FALSE, sizeof(Range));
  const uint8_t *names = table->names.data;
  size_t size = table->count ? table->names.size : 0;
  size_t length = strlen(fragment);
  if (size && !length) return g_array_append_vals(starts, &(Range){0, size}, 1);
  for (size_t next = 0; next < size;) {
    const uint8_t *found = memmem(names + next, size - next, fragment, length);
    if (!found) break;
    const uint8_t *before = memrchr(names + next, 0, found - (names + next));
    Range range = {before ? (size_t)(before + 1 - names) : next, found + 1 - names};
    g_array_append_val(starts, range);
    next = range.end;
  }
  return starts;
}

static bool search_table(Module *module, SymbolTable *table, const char *fragment,
                         SymbolVisitor visit, void *data) {
  g_autoptr(GArray) starts = starts_of_names_with(table, fragment);
  if (!starts->len) return false;
  Range all = {g_array_index(starts, Range, 0).start,
               g_array_index(starts, Range, starts->len - 1).end};
  for (size_t i = table->count; i-- > 0;) {
    const GElf_Sym *entry = &table->entries[i];
    if (!range_contains(all, entry->st_name) || !is_definition(table, entry)) continue;
    if (entry->st_name >=
        g_array_index(starts, Range, ranges_after(starts, entry->st_name) - 1).end)
      continue;
    Symbol symbol = describe(module, table, entry);
    if (visit(&symbol, data)) return true;
  }
  return false;
}

bool module_search_symbols(Module *module, const char *fragment, SymbolVisitor visit, void *data) {
  return search_table(module, symbol_table_of(module, FULL), fragment, visit, data) ||
         (module->embedded_symbols &&
          search_table(module, symbol_table_of(module, EXPORTS), fragment, visit, data));
}

void module_search_variables(Module *module, SymbolKind kind, const char *fragment,
                             SymbolVisitor visit, void *data) {
  SymbolTable *table = symbol_table_of(module, FULL);
  if (!table->of_kind[kind]) {
    table->of_kind[kind] = g_ptr_array_new();
    for (size_t i = 0; i < table->count; i++) {
      const GElf_Sym *entry = &table->entries[i];
      if (kind_of(entry) == kind && is_definition(table, entry))
        g_ptr_array_add(table->of_kind[kind], (void *)entry);
    }
  }
  FOR_EACH_POINTER (const GElf_Sym, entry, table->of_kind[kind]) {
    Symbol symbol = describe(module, table, entry);
    if (strstr(symbol.name, fragment) && visit(&symbol, data)) return;
  }
}

void module_visit_variables_named(Module *module, const char *name, SymbolVisitor visit,
                                  void *data) {
  /* To look for its debug file now would settle that none is fetched. */
  bool may_yet_fetch = module->search->may_fetch && !module->is_worth_fetching && module->file &&
                       !elf_file_section(module->file, ".symtab");
  SymbolTable *table = symbol_table_of(module, may_yet_fetch ? EXPORTS : FULL);
  for (size_t i = 0; i < table->count; i++) {
    const GElf_Sym *entry = &table->entries[i];
    if (kind_of(entry) != SYMBOL_DATA || !is_definition(table, entry) ||
        strncmp(name_of(table, entry), name, strlen(name)) != 0 ||
        !is_same_name(name_of(table, entry), name))
      continue;
    Symbol symbol = describe(module, table, entry);
    if (visit(&symbol, data)) return;
  }
}
