/* From an attribute to the expression that holds at one address. */
#include "machine.h"

/* More than any location list takes; libdw walks it without saying where it ends. */
enum { LONGEST_LOCATION_LIST = 256 << 10 };

/* clang refers to a location list by its number in the unit's table. */
static bool require_location_table(ModuleDebug *debug, Dwarf_CU *unit) {
  enum { FIELDS_AFTER_LENGTH = 8 };
  ElfSection *lists = elf_file_section(debug->main.elf, ".debug_loclists");
  Die root = {.debug = debug};
  uint8_t size = 0;
  if (!dwarf_cu_die(unit, &root.raw, NULL, NULL, NULL, &size, NULL, NULL)) return false;
  uint64_t header_size = FIELDS_AFTER_LENGTH + (size == 4 ? 4 : 12);
  uint64_t base = die_number(&root, DW_AT_loclists_base, header_size);
  size_t offset_size = 0;
  /* A split unit has its lists in its own file. */
  return dwarf_cu_getdwarf(unit) != debug->main.dwarf ||
         !section_contribution(lists, base - header_size, &offset_size).failed;
}

static bool require_location_list(ModuleDebug *debug, Dwarf_Attribute *attribute) {
  if (attribute->form == DW_FORM_loclistx) return require_location_table(debug, attribute->cu);
  Dwarf_Word start = 0;
  uint64_t end = dwarf_formudata(attribute, &start) ? UINT64_MAX : start + LONGEST_LOCATION_LIST;
  return section_require(elf_file_section(debug->main.elf, ".debug_loclists"), start, end) &&
         section_require(elf_file_section(debug->main.elf, ".debug_loc"), start, end);
}

Absence expression_from_attribute(ModuleDebug *debug, Dwarf_Attribute *attribute,
                                  uint64_t file_address, Expression *expression) {
  *expression = (Expression){.debug = debug, .attribute = *attribute};
  Dwarf_Block block;
  if (dwarf_formblock(attribute, &block) != 0 && !require_location_list(debug, attribute))
    return ABSENT_CORRUPT;
  /* Go writes a block where DWARF 4 wants an expression. A short one has the same bytes. */
  Dwarf_Attribute standard = *attribute;
  if (standard.form == DW_FORM_block1 && *standard.valp < 0x80) standard.form = DW_FORM_exprloc;
  Dwarf_Op *ops = NULL;
  int found = dwarf_getlocation_addr(&standard, file_address, &ops, &expression->count, 1);
  expression->ops = ops;
  if (found < 0) return ABSENT_UNSUPPORTED;
  return found && expression->count ? PRESENT : ABSENT_OPTIMIZED_OUT;
}
