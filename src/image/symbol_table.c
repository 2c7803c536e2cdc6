#include "symbol_table.h"

#include "elf_records.h"
#include "unpack.h"

/* A table that is laid out as GElf's own is used where it lies, since it may have a million
 * entries. */
static void take_entries(SymbolTable *table, Bytes bytes) {
  const Platform of_gelf = {sizeof(GElf_Addr), G_BYTE_ORDER == G_BIG_ENDIAN};
  table->count = MIN(bytes.size / elf_symbol_size(bytes.platform), UINT32_MAX);
  table->entries = (const GElf_Sym *)(const void *)bytes.data;
  if (platforms_equal(bytes.platform, of_gelf)) return;
  table->entries = table->converted = g_renew(GElf_Sym, table->converted, table->count);
  Cursor stored = cursor_over(bytes);
  for (size_t i = 0; i < table->count; i++) table->converted[i] = elf_take_symbol(&stored);
}

static bool load_table(SymbolTable *table, ElfFile *file, uint32_t type) {
  GElf_Shdr header;
  GElf_Shdr names;
  if (!file) return table->count > 0;
  FOR_EACH_SECTION (scn, header, file->elf) {
    Bytes bytes = bytes_slice(file->bytes, header.sh_offset, header.sh_size);
    if (type == SHT_DYNSYM && header.sh_type == SHT_GNU_versym) table->versions = bytes;
    if (type == SHT_DYNSYM && header.sh_type == SHT_GNU_HASH) table->gnu_hash = bytes;
    if (header.sh_type != type || header.sh_offset % bytes.platform.word_size ||
        !gelf_getshdr(elf_getscn(file->elf, header.sh_link), &names))
      continue;
    table->names = bytes_slice(file->bytes, names.sh_offset, names.sh_size);
    if (!table->names.size || table->names.data[table->names.size - 1]) continue;
    if (type == SHT_SYMTAB &&
        (elf_file_has_hole(file, bytes) || elf_file_has_hole(file, table->names)))
      continue;
    elf_file_release(file, table->names);
    table->file = file;
    table->has_locals = type == SHT_SYMTAB;
    take_entries(table, bytes);
  }
  return table->count > 0;
}

/* MiniDebugInfo: a compressed file with the symbols that the dynamic table lacks. */
static bool load_embedded_table(SymbolTable *table, Module *module) {
  Bytes packed =
      section_whole(module->file ? elf_file_section(module->file, ".gnu_debugdata") : NULL);
  g_autoptr(GByteArray) bytes = packed.size ? unpack_bytes(packed) : NULL;
  if (bytes)
    module->embedded_symbols =
        elf_file_from_memory(module->path, bytes_of(bytes->data, bytes->len));
  return load_table(table, module->embedded_symbols, SHT_SYMTAB);
}

SymbolTable *symbol_table_of(Module *module, int which) {
  if (module->symbols[which]) return module->symbols[which];
  SymbolTable *table = module->symbols[which] = g_new0(SymbolTable, 1);
  if (which == EXPORTS || !(load_table(table, module->file, SHT_SYMTAB) ||
                            load_table(table, module_debug_file(module), SHT_SYMTAB) ||
                            load_embedded_table(table, module)))
    load_table(table, module->file, SHT_DYNSYM);
  return table;
}

void symbol_table_destroy(SymbolTable *table) {
  if (!table) return;
  for (size_t i = 0; i < G_N_ELEMENTS(table->by_address); i++)
    g_clear_pointer(&table->by_address[i], address_index_destroy);
  for (size_t i = 0; i < G_N_ELEMENTS(table->of_kind); i++)
    g_clear_pointer(&table->of_kind[i], g_ptr_array_unref);
  g_free(table->converted);
  g_free(table->chain_starts);
  g_free(table->chain_links);
  g_free(table);
}

bool module_has_symbols(Module *module) { return symbol_table_of(module, FULL)->count > 1; }
