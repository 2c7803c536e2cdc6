#include "module_debug.h"

#include "name_index.h"

/* A dwz file may hold nothing but strings, which libdw does not take for DWARF. */
static bool open_supplement(ModuleDebug *debug, ElfFile *elf) {
  g_autoptr(GError) error = NULL;
  ElfFile *supplement = module_open_supplement(debug->module, elf, &error);
  if (error) debug->problem = g_strdup(error->message);
  Cache *cache = debug->module->search->cache;
  if (supplement && cache) elf_file_load_sections(supplement, cache);
  if (supplement) dwarf_file_open(&debug->supplement, supplement);
  return !error;
}

ElfFile *module_debug_source(ModuleDebug *debug) {
  const SearchPaths *search = debug->module->search;
  if (debug->main.elf || search->debug_use != USE_ALL) return debug->main.elf;
  ElfFile *elf = module_debug_file(debug->module);
  if (!elf || !(elf_file_section(elf, ".debug_info") || elf_file_section(elf, ".debug_frame")))
    return NULL;
  if (search->cache) elf_file_load_sections(elf, search->cache);
  debug->code = elf_file_code_range(elf);
  return debug->main.elf = elf;
}

bool module_debug_open(ModuleDebug *debug) {
  if (debug->dwarf_sought) return debug->main.dwarf;
  debug->dwarf_sought = true;
  ElfFile *elf = module_debug_source(debug);
  if (!elf) return false;
  /* Left without its supplement, libdw would go and take any file that it finds at the path. */
  if (!open_supplement(debug, elf)) return false;
  if (!dwarf_file_open(&debug->main, elf)) {
    debug->main.is_damaged = true;
    return false;
  }
  if (debug->supplement.dwarf) dwarf_setalt(debug->main.dwarf, debug->supplement.dwarf);
  return true;
}

void *module_debug_keep(ModuleDebug *debug, void *block) {
  if (!debug->allocations) debug->allocations = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(debug->allocations, block);
  return block;
}

const char *module_debug_intern(ModuleDebug *debug, const char *text) {
  if (!debug->strings) debug->strings = g_string_chunk_new(4096);
  return g_string_chunk_insert_const(debug->strings, text);
}

void module_debug_clear(ModuleDebug *debug) {
  g_clear_pointer(&debug->units, g_hash_table_unref);
  g_clear_pointer(&debug->unit_ranges, g_array_unref);
  g_clear_pointer(&debug->types, g_hash_table_unref);
  g_clear_pointer(&debug->functions, g_hash_table_unref);
  g_clear_pointer(&debug->described, g_hash_table_unref);
  g_clear_pointer(&debug->names, name_index_destroy);
  g_clear_pointer(&debug->strings, g_string_chunk_free);
  g_clear_pointer(&debug->allocations, g_ptr_array_unref);
  if (debug->tables) debug->reader->close(debug->tables);
  g_clear_error(&debug->table_refusal);
  dwarf_cfi_end(debug->eh_frame);
  dwarf_file_clear(&debug->main);
  dwarf_file_clear(&debug->supplement);
  elf_file_close(debug->supplement.elf);
  g_free(debug->problem);
}
