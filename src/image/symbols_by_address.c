#include "symbol_table.h"

typedef struct {
  Range range;
  const GElf_Sym *entry;
} PlacedSymbol;

enum { SYMBOLS_IN_A_STRETCH = 64 };

/* A table may have a million symbols, of which a report needs a few. So they are only dealt out to
 * equal stretches of the module, and a stretch is sorted when an address in it is looked up. */
struct AddressIndex {
  uint64_t start;
  unsigned shift;
  size_t stretch_count;
  uint32_t *firsts, *links; /* chains of entries, in the table's order; entry 0 ends them */
  GArray **sorted;          /* PlacedSymbol */
};

void address_index_destroy(AddressIndex *index) {
  for (size_t i = 0; i < index->stretch_count; i++)
    g_clear_pointer(&index->sorted[i], g_array_unref);
  g_free(index->sorted);
  g_free(index->firsts);
  g_free(index->links);
  g_free(index);
}

static size_t stretch_of(const AddressIndex *index, uint64_t value) {
  return MIN((MAX(value, index->start) - index->start) >> index->shift, index->stretch_count - 1);
}

static AddressIndex *index_of(const Module *module, SymbolTable *table, SymbolKind kind) {
  if (table->by_address[kind]) return table->by_address[kind];
  AddressIndex *index = table->by_address[kind] = g_new(AddressIndex, 1);
  size_t count = table->count / SYMBOLS_IN_A_STRETCH + 1;
  uint64_t size = module->range.end - module->range.start;
  *index = (AddressIndex){module->range.start - module->bias,
                          g_bit_storage(size / count / 2),
                          count,
                          g_new0(uint32_t, count),
                          g_new(uint32_t, table->count),
                          g_new0(GArray *, count)};
  for (uint32_t i = table->count; --i > 0;) {
    const GElf_Sym *entry = &table->entries[i];
    if (!is_definition(table, entry) || kind_of(entry) != kind) continue;
    /* Arm marks where code and data begin with $x and $d, and RISC-V keeps its labels. */
    if (GELF_ST_TYPE(entry->st_info) == STT_NOTYPE && strspn(name_of(table, entry), "$.")) continue;
    uint32_t *first = &index->firsts[stretch_of(index, value_of(table, entry))];
    index->links[i] = *first;
    *first = i;
  }
  return index;
}

/* The symbols of the address's stretch, after as many earlier ones as a search may go back to. */
static GArray *sorted_near(const Module *module, SymbolTable *table, SymbolKind kind,
                           uint64_t address) {
  AddressIndex *index = index_of(module, table, kind);
  size_t own = stretch_of(index, address - module->bias);
  if (index->sorted[own]) return index->sorted[own];
  GArray *sorted = index->sorted[own] = g_array_new(FALSE, FALSE, sizeof(PlacedSymbol));
  for (size_t stretch = own + 1, earlier = 0; stretch-- > 0 && earlier < RANGES_OVERLAP_REACH;) {
    for (uint32_t i = index->firsts[stretch]; i; i = index->links[i]) {
      const GElf_Sym *entry = &table->entries[i];
      uint64_t start = value_of(table, entry);
      uint64_t size = MAX(entry->st_size, GELF_ST_TYPE(entry->st_info) != STT_NOTYPE);
      g_array_append_val(sorted, ((PlacedSymbol){{start, start + size}, entry}));
      earlier += stretch < own;
    }
  }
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
static const PlacedSymbol *find_without_size(const Module *module, SymbolTable *table,
                                             uint64_t address, GArray **neighbours) {
  uint64_t start = module_unwind_range(module, address).start;
  GArray *sorted = *neighbours = sorted_near(module, table, SYMBOL_CODE, start ? start : address);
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
  GArray *sorted = sorted_near(module, table, kind, address);
  const PlacedSymbol *best = ranges_find(sorted, address - module->bias);
  bool has_size = best;
  if (!best && kind == SYMBOL_CODE) best = find_without_size(module, table, address, &sorted);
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
  GArray *sorted = sorted_near(module, table, SYMBOL_CODE, address);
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
