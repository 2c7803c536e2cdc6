#include "symbol_table.h"

static GArray *sorted_by_address(SymbolTable *table, SymbolKind kind) {
  if (table->by_address[kind]) return table->by_address[kind];
  GArray *sorted = table->by_address[kind] = g_array_new(FALSE, FALSE, sizeof(PlacedSymbol));
  g_array_set_size(sorted, table->count);
  guint count = 0;
  for (const GElf_Sym *entry = table->entries; entry != table->entries + table->count; entry++) {
    if (!is_definition(table, entry) || kind_of(entry) != kind) continue;
    /* Arm marks where code and data begin with $x and $d, and RISC-V keeps its labels. */
    if (GELF_ST_TYPE(entry->st_info) == STT_NOTYPE && strspn(name_of(table, entry), "$.")) continue;
    uint64_t start = value_of(table, entry);
    uint64_t size = MAX(entry->st_size, GELF_ST_TYPE(entry->st_info) != STT_NOTYPE);
    g_array_index(sorted, PlacedSymbol, count++) = (PlacedSymbol){{start, start + size}, entry};
  }
  g_array_set_size(sorted, count);
  ranges_sort(sorted);
  return sorted;
}

/* The next symbol that starts where `placed` does, or NULL. */
static const PlacedSymbol *next_alias(const GArray *sorted, const PlacedSymbol *placed) {
  const PlacedSymbol *next = placed + 1;
  bool is_last = next == &g_array_index(sorted, PlacedSymbol, sorted->len);
  return !is_last && next->range.start == placed->range.start ? next : NULL;
}

/* Among aliases, people know the public one: "raise" before "gsignal" and "__GI_raise". */
static size_t obscurity(const SymbolTable *table, const GElf_Sym *entry) {
  unsigned binding = GELF_ST_BIND(entry->st_info);
  const char *name = name_of(table, entry);
  size_t underscores = g_str_has_prefix(name, "_Z") ? 0 : strspn(name, "_");
  return (binding == STB_LOCAL) * 1000 + underscores * 10 + (binding == STB_WEAK);
}

/* Assembly often leaves out a function's size. Then the unwind table says how far it goes; without
 * that, it goes to the next symbol, if the table has them all. */
static const PlacedSymbol *find_without_size(const Module *module, const SymbolTable *table,
                                             GArray *sorted, uint64_t address) {
  uint64_t start = module_unwind_range(module, address).start;
  guint after = ranges_after(sorted, (start ? start : address) - module->bias);
  if (!after) return NULL;
  const PlacedSymbol *placed = &g_array_index(sorted, PlacedSymbol, after - 1);
  while (--after && placed[-1].range.start == placed->range.start) placed--;
  GElf_Shdr section;
  bool is_adjacent =
      start ? placed->range.start == start - module->bias
            : table->has_locals &&
                  !module_unwind_range(module, module->bias + placed->range.start).start;
  return is_adjacent && !placed->entry->st_size &&
                 gelf_getshdr(elf_getscn(table->file->elf, placed->entry->st_shndx), &section) &&
                 section.sh_flags & SHF_EXECINSTR &&
                 address - module->bias - section.sh_addr < section.sh_size
             ? placed
             : NULL;
}

static bool find_at(Module *module, SymbolTable *table, uint64_t address, SymbolKind kind,
                    Symbol *symbol) {
  if (!table->count) return false;
  GArray *sorted = sorted_by_address(table, kind);
  const PlacedSymbol *best = ranges_find(sorted, address - module->bias);
  bool has_size = best;
  if (!best && kind == SYMBOL_CODE) best = find_without_size(module, table, sorted, address);
  if (!best) return false;
  for (const PlacedSymbol *alias = best; (alias = next_alias(sorted, alias));)
    if ((has_size ? range_contains(alias->range, address - module->bias)
                  : !alias->entry->st_size) &&
        obscurity(table, alias->entry) < obscurity(table, best->entry))
      best = alias;
  *symbol = describe(module, table, best->entry);
  return true;
}

bool module_symbol_at(Module *module, uint64_t address, SymbolKind kind, Symbol *symbol) {
  return find_at(module, symbol_table_of(module, FULL), address, kind, symbol) ||
         (module->embedded_symbols &&
          find_at(module, symbol_table_of(module, EXPORTS), address, kind, symbol));
}

Range module_function_range(Module *module, uint64_t address) {
  Symbol symbol;
  /* A static program may have no search table for its unwind information. */
  if (module_header(module, PT_GNU_EH_FRAME)) return module_unwind_range(module, address);
  return module_symbol_at(module, address, SYMBOL_CODE, &symbol) && symbol.size
             ? (Range){symbol.address, symbol.address + symbol.size}
             : (Range){0, 0};
}

bool module_visit_function_names(Module *module, uint64_t address, SymbolVisitor visit,
                                 void *data) {
  SymbolTable *table = symbol_table_of(module, FULL);
  if (!table->count) return false;
  GArray *sorted = sorted_by_address(table, SYMBOL_CODE);
  const PlacedSymbol *alias = ranges_find(sorted, address - module->bias);
  if (!alias || alias->range.start != address - module->bias) return false;
  for (; alias; alias = next_alias(sorted, alias)) {
    Symbol symbol = describe(module, table, alias->entry);
    if (alias->range.end > alias->range.start && visit(&symbol, data)) return true;
  }
  return false;
}

static bool has_name(const Symbol *symbol, void *name) { return is_same_name(symbol->name, name); }

bool module_function_is_named(Module *module, uint64_t address, const char *name) {
  return module_visit_function_names(module, address, has_name, (void *)name);
}

/* The local symbols of one object file stand together, after an STT_FILE. */
uint64_t module_code_near_symbol(const Symbol *symbol) {
  enum { REACH = 256 };
  const SymbolTable *table = symbol_table_of(symbol->module, FULL);
  size_t index = ((uintptr_t)symbol->entry - (uintptr_t)table->entries) / sizeof(GElf_Sym);
  if (symbol->is_exported || index >= table->count) return 0;
  for (int direction = -1; direction <= 1; direction += 2) {
    for (size_t i = index, steps = 0; i < table->count && steps < REACH; i += direction, steps++) {
      unsigned type = GELF_ST_TYPE(table->entries[i].st_info);
      if (type == STT_FILE) break;
      if (type == STT_FUNC) return symbol->module->bias + table->entries[i].st_value;
    }
  }
  return 0;
}
