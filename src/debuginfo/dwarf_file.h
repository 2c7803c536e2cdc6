/* One file as libdw reads it. Its large sections are inflated, or checked, only where required. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "coreinspect/base/ranges.h"
#include "coreinspect/image/elf_file.h"

typedef struct {
  ElfFile *elf;
  Dwarf *dwarf;
  ElfSection *info, *strings, *lines, *line_strings;
  GArray *units;   /* the Range of each unit so far, whose start libdw may read */
  bool is_damaged; /* something that was read of it is not DWARF */
} DwarfFile;

/* The sections that opening the DWARF requires whole; a NULL ends them. */
extern const char *const sections_read_whole[];

bool dwarf_file_open(DwarfFile *file, ElfFile *elf);
void dwarf_file_clear(DwarfFile *file);

/* Readies for libdw the unit that holds `offset`, and what it reads of earlier units. */
bool dwarf_file_require_unit(DwarfFile *file, uint64_t offset);

/* Requires the contribution to any section that starts at `offset` with its length, and returns
 * what follows that; a failed cursor if it is not all there. */
Cursor section_contribution(ElfSection *section, uint64_t offset, size_t *offset_size);

/* Reads the length that starts a unit of any section, and gives the size of its offsets. */
uint64_t cursor_unit_length(Cursor *cursor, size_t *offset_size);
