/* Guesses from a variable's neighbours which object file it came from. */
#include "symbol_table.h"

/* The local symbols of one object file stand together, after an STT_FILE. */
static uint64_t code_beside(const Module *module, const SymbolTable *table, const GElf_Sym *local) {
  enum { REACH = 256 };
  for (int direction = -1; local && direction <= 1; direction += 2) {
    for (size_t i = local - table->entries, steps = 0; i < table->count && steps < REACH;
         i += direction, steps++) {
      unsigned type = GELF_ST_TYPE(table->entries[i].st_info);
      if (type == STT_FILE) break;
      if (type == STT_FUNC) return module->bias + table->entries[i].st_value;
    }
  }
  return 0;
}

/* An exported variable is listed apart from its file, but lies next to that file's others. */
NearbyCode module_code_near_symbol(const Symbol *variable) {
  const Module *module = variable->module;
  const SymbolTable *table = symbol_table_of(variable->module, FULL);
  const GElf_Sym *own = variable->entry;
  if (((uintptr_t)own - (uintptr_t)table->entries) / sizeof *own >= table->count)
    return (NearbyCode){0};
  if (!variable->is_exported) return (NearbyCode){{code_beside(module, table, own)}};
  const GElf_Sym *below = NULL;
  const GElf_Sym *above = NULL;
  for (size_t i = 0; i < table->count; i++) {
    const GElf_Sym *entry = &table->entries[i];
    if (GELF_ST_BIND(entry->st_info) != STB_LOCAL) break;
    if (entry->st_shndx != own->st_shndx || kind_of(entry) != variable->kind) continue;
    if (entry->st_value < own->st_value && (!below || entry->st_value > below->st_value))
      below = entry;
    if (entry->st_value > own->st_value && (!above || entry->st_value < above->st_value))
      above = entry;
  }
  return (NearbyCode){{code_beside(module, table, above), code_beside(module, table, below)}};
}
