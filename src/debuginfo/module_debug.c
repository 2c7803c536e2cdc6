#include "module_debug.h"

#include "name_index.h"

enum { LONGEST_UNIT_LENGTH = 12 };

uint64_t cursor_unit_length(Cursor *cursor, size_t *offset_size) {
  uint64_t length = cursor_uint(cursor, 4);
  *offset_size = length == UINT32_MAX ? 8 : 4;
  return length == UINT32_MAX ? cursor_uint(cursor, 8) : length;
}

bool dwarf_file_require_unit(DwarfFile *file, uint64_t offset) {
  Bytes info = section_bytes(file->info);
  while (file->units_end <= offset) {
    if (!section_require(file->info, file->units_end + LONGEST_UNIT_LENGTH)) return false;
    Cursor unit = cursor_at(info, file->units_end);
    size_t offset_size = 0;
    cursor_take(&unit, cursor_unit_length(&unit, &offset_size));
    if (unit.failed || !section_require(file->info, info.size - unit.left)) return false;
    file->units_end = info.size - unit.left;
  }
  return true;
}

static bool dwarf_file_open(DwarfFile *file, ElfFile *elf) {
  /* libdw reads these at places that cannot be known beforehand. */
  static const char *const read_whole[] = {".debug_abbrev", ".debug_line_str", ".debug_str_offsets",
                                           ".debug_addr",   ".debug_ranges",   ".debug_rnglists",
                                           ".debug_types",  ".debug_frame"};
  file->elf = elf;
  file->info = elf_file_section(elf, ".debug_info");
  file->strings = elf_file_section(elf, ".debug_str");
  file->lines = elf_file_section(elf, ".debug_line");
  file->line_strings = elf_file_section(elf, ".debug_line_str");
  for (size_t i = 0; i < G_N_ELEMENTS(read_whole); i++)
    if (!section_require(elf_file_section(elf, read_whole[i]), UINT64_MAX)) return false;
  file->dwarf = dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);
  return file->dwarf;
}

/* A dwz file may hold nothing but strings, which libdw does not take for DWARF. */
static bool open_supplement(ModuleDebug *debug, ElfFile *elf) {
  g_autoptr(GError) error = NULL;
  ElfFile *supplement = module_open_supplement(debug->module, elf, &error);
  if (error) debug->problem = g_strdup(error->message);
  if (supplement) dwarf_file_open(&debug->supplement, supplement);
  return !error;
}

bool module_debug_open(ModuleDebug *debug) {
  if (debug->dwarf_sought) return debug->main.dwarf;
  debug->dwarf_sought = true;
  ElfFile *elf =
      debug->module->search->trust == TRUST_ALL ? module_debug_file(debug->module) : NULL;
  if (!elf || !(elf_file_section(elf, ".debug_info") || elf_file_section(elf, ".debug_frame")))
    return false;
  /* Left without its supplement, libdw would go and take any file that it finds at the path. */
  if (!open_supplement(debug, elf)) return false;
  if (!dwarf_file_open(&debug->main, elf)) {
    debug->problem = g_strdup_printf("the DWARF in %s is damaged", elf->path);
    return false;
  }
  if (debug->supplement.dwarf) dwarf_setalt(debug->main.dwarf, debug->supplement.dwarf);
  debug->code_start = elf_file_code_start(elf);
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
  g_clear_pointer(&debug->names, name_index_destroy);
  g_clear_pointer(&debug->strings, g_string_chunk_free);
  g_clear_pointer(&debug->allocations, g_ptr_array_unref);
  dwarf_cfi_end(debug->eh_frame);
  dwarf_end(debug->main.dwarf);
  dwarf_end(debug->supplement.dwarf);
  elf_file_close(debug->supplement.elf);
  g_free(debug->problem);
}
