#include "module_debug.h"

#include "name_index.h"

/* libdw reads the header and the root entry of each unit on its way to a later one. */
enum { LONGEST_UNIT_LENGTH = 12, LONGEST_UNIT_ROOT = 4096 };

uint64_t cursor_unit_length(Cursor *cursor, size_t *offset_size) {
  uint64_t length = cursor_uint(cursor, 4);
  *offset_size = length == UINT32_MAX ? 8 : 4;
  return length == UINT32_MAX ? cursor_uint(cursor, 8) : length;
}

static Cursor find_contribution(Section *section, uint64_t offset, size_t *offset_size) {
  if (!section_require(section, offset, offset + LONGEST_UNIT_LENGTH))
    return (Cursor){.failed = true};
  Cursor rest = cursor_at(section_bytes(section), offset);
  Bytes contents = cursor_take(&rest, cursor_unit_length(&rest, offset_size));
  return rest.failed ? rest : cursor_over(contents);
}

static uint64_t end_of(const Section *section, Cursor contribution) {
  return contribution.at + contribution.left - section_bytes(section).data;
}

Cursor section_contribution(Section *section, uint64_t offset, size_t *offset_size) {
  Cursor contents = find_contribution(section, offset, offset_size);
  return contents.failed || section_require(section, offset, end_of(section, contents))
             ? contents
             : (Cursor){.failed = true};
}

static bool pass_unit(DwarfFile *file, uint64_t start) {
  size_t offset_size = 0;
  Cursor contents = find_contribution(file->info, start, &offset_size);
  if (contents.failed) return false;
  Range unit = {start, end_of(file->info, contents)};
  g_array_append_val(file->units, unit);
  return section_require(file->info, start, MIN(unit.end, start + LONGEST_UNIT_ROOT));
}

bool dwarf_file_require_unit(DwarfFile *file, uint64_t offset) {
  for (GArray *units = file->units;;) {
    uint64_t end = units->len ? g_array_index(units, Range, units->len - 1).end : 0;
    if (offset < end) break;
    if (!pass_unit(file, end)) return false;
  }
  const Range *unit = ranges_find(file->units, offset);
  return section_require(file->info, unit->start, unit->end);
}

/* libdw reads these at places that cannot be known beforehand. */
const char *const sections_read_whole[] = {
    ".debug_abbrev",      ".debug_rnglists", ".debug_line_str",
    ".debug_str_offsets", ".debug_addr",     ".debug_ranges",
    ".debug_types",       ".debug_frame",    NULL};

static bool dwarf_file_open(DwarfFile *file, ElfFile *elf) {
  file->elf = elf;
  file->units = g_array_new(FALSE, FALSE, sizeof(Range));
  file->info = elf_file_section(elf, ".debug_info");
  file->strings = elf_file_section(elf, ".debug_str");
  file->lines = elf_file_section(elf, ".debug_line");
  file->line_strings = elf_file_section(elf, ".debug_line_str");
  for (const char *const *name = sections_read_whole; *name; name++)
    if (!section_require(elf_file_section(elf, *name), 0, UINT64_MAX)) return false;
  file->dwarf = dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);
  return file->dwarf;
}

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
  if (debug->main.elf || search->trust != TRUST_ALL) return debug->main.elf;
  ElfFile *elf = module_debug_file(debug->module);
  if (!elf || !(elf_file_section(elf, ".debug_info") || elf_file_section(elf, ".debug_frame")))
    return NULL;
  if (search->cache) elf_file_load_sections(elf, search->cache);
  debug->code_start = elf_file_code_start(elf);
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
    debug->problem = g_strdup_printf("the DWARF in %s is damaged", elf->path);
    return false;
  }
  if (debug->supplement.dwarf) dwarf_setalt(debug->main.dwarf, debug->supplement.dwarf);
  return true;
}

bool module_debug_load_index(ModuleDebug *debug, const char *what, GArray *elements) {
  const Cache *cache = debug->module->search->cache;
  g_autofree char *name =
      cache ? elf_file_cache_name(debug->main.elf, debug->main.info, what) : NULL;
  return name && cache_load(cache, name, elements);
}

static Bytes bytes_of_array(void *data) {
  GArray *array = data;
  return (Bytes){(const uint8_t *)array->data,
                 (size_t)array->len * g_array_get_element_size(array)};
}

/* What was made without some of the DWARF would outlive the day when that is found. */
bool module_debug_may_store_index(ModuleDebug *debug) {
  return debug->main.elf->build_id.size && cache_takes_more(debug->module->search->cache) &&
         !debug_info_problem(debug->all, debug->module);
}

void module_debug_store_index(ModuleDebug *debug, const char *what, GArray *elements) {
  g_autofree char *name = elf_file_cache_name(debug->main.elf, debug->main.info, what);
  if (name && module_debug_may_store_index(debug))
    cache_store(debug->module->search->cache, name, bytes_of_array(elements).size, bytes_of_array,
                elements);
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
  g_clear_pointer(&debug->main.units, g_array_unref);
  g_clear_pointer(&debug->supplement.units, g_array_unref);
  dwarf_cfi_end(debug->eh_frame);
  dwarf_end(debug->main.dwarf);
  dwarf_end(debug->supplement.dwarf);
  elf_file_close(debug->supplement.elf);
  g_free(debug->problem);
}
