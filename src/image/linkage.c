/* The slots through which a module reaches the symbols of others. */
#include "elf_records.h"
#include "symbol_table.h"

static bool may_contain(const SymbolTable *table, const char *fragment) {
  return table->count && memmem(table->names.data, table->names.size, fragment, strlen(fragment));
}

uint64_t module_find_got_slot(const Module *module, const char *name) {
  SymbolTable *table = symbol_table_of((Module *)module, EXPORTS);
  if (!may_contain(table, name) || !module->file->arch) return 0;
  bool has_addends = false;
  for (Cursor rows = elf_file_relocations(module->file, "dyn", &has_addends); rows.left;) {
    Relocation row = elf_take_relocation(&rows, has_addends);
    if (!rows.failed && row.type == module->file->arch->got_relocation &&
        row.symbol < table->count && table->entries[row.symbol].st_name < table->names.size &&
        strcmp(name_of(table, &table->entries[row.symbol]), name) == 0)
      return module->bias + row.place;
  }
  return 0;
}

/* The slots are in the order of their relocations. */
uint64_t process_bind_slot(const Process *process, uint64_t slot) {
  Module *module = process_module_at(process, slot);
  if (!module || !module->file || !module->file->arch) return 0;
  const SymbolTable *table = symbol_table_of(module, EXPORTS);
  bool has_addends = false;
  Cursor rows = elf_file_relocations(module->file, "plt", &has_addends);
  size_t size = rows.left;
  Cursor first = rows;
  uint64_t index =
      (slot - module->bias - elf_take_relocation(&first, has_addends).place) / process->word_size;
  cursor_take(&rows, MIN(index, size) * (size - first.left));
  Relocation row = elf_take_relocation(&rows, has_addends);
  Symbol symbol;
  return !rows.failed && module->bias + row.place == slot && row.symbol < table->count &&
                 table->entries[row.symbol].st_name < table->names.size &&
                 process_find_export(process, name_of(table, &table->entries[row.symbol]), &symbol)
             ? symbol.address
             : 0;
}
