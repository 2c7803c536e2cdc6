#include "dwarf_file.h"

/* libdw reads the header and the root entry of each unit on its way to a later one. */
enum { LONGEST_UNIT_LENGTH = 12, LONGEST_UNIT_ROOT = 4096 };

uint64_t cursor_unit_length(Cursor *cursor, size_t *offset_size) {
  uint64_t length = cursor_uint(cursor, 4);
  *offset_size = length == UINT32_MAX ? 8 : 4;
  return length == UINT32_MAX ? cursor_uint(cursor, 8) : length;
}

static Cursor find_contribution(ElfSection *section, uint64_t offset, size_t *offset_size) {
  if (!section_require(section, offset, offset + LONGEST_UNIT_LENGTH))
    return (Cursor){.failed = true};
  Cursor rest = cursor_at(section_bytes(section), offset);
  Bytes contents = cursor_take(&rest, cursor_unit_length(&rest, offset_size));
  return rest.failed ? rest : cursor_over(contents);
}

static uint64_t end_of(const ElfSection *section, Cursor contribution) {
  return contribution.at + contribution.left - section_bytes(section).data;
}

Cursor section_contribution(ElfSection *section, uint64_t offset, size_t *offset_size) {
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

bool dwarf_file_open(DwarfFile *file, ElfFile *elf) {
  file->elf = elf;
  file->units = g_array_new(FALSE, FALSE, sizeof(Range));
  file->info = elf_file_section(elf, ".debug_info");
  file->strings = elf_file_section(elf, ".debug_str");
  file->lines = elf_file_section(elf, ".debug_line");
  file->line_strings = elf_file_section(elf, ".debug_line_str");
  for (const char *const *name = sections_read_whole; *name; name++)
    if (!section_require(elf_file_section(elf, *name), 0, UINT64_MAX)) return false;
  if (elf_file_has_hole(elf, section_bytes(elf_file_section(elf, ".debug_abbrev")))) return false;
  file->dwarf = dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);
  return file->dwarf;
}

void dwarf_file_clear(DwarfFile *file) {
  g_clear_pointer(&file->units, g_array_unref);
  dwarf_end(file->dwarf);
}
