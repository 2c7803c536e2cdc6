#include "die.h"

#include "coreinspect/debuginfo/demangle.h"
#include "units.h"

/* libdw gives 0 for an entry, 1 for none, and less for one that it cannot read. */
static bool is_found(Die *die, int result) {
  if (result < 0) die->debug->main.is_damaged = true;
  return result == 0;
}

Die die_first_child(Die *parent) {
  Die child = {.debug = parent->debug};
  if (child.debug && !is_found(&child, dwarf_child(&parent->raw, &child.raw))) child.debug = NULL;
  /* Damage can make subtrees overlap, and a walk over them would take exponential time. */
  Dwarf_Die next;
  if (child.debug && dwarf_hasattr(&parent->raw, DW_AT_sibling) &&
      dwarf_siblingof(&parent->raw, &next) == 0)
    child.end = next.addr;
  if (child.end && child.raw.addr >= child.end) child.debug = NULL;
  return child;
}

void die_advance(Die *die) {
  if (!is_found(die, dwarf_siblingof(&die->raw, &die->raw)) ||
      (die->end && die->raw.addr >= die->end))
    die->debug = NULL;
}

static Die die_in_file(ModuleDebug *debug, DwarfFile *file, uint64_t offset) {
  Die die = {.debug = debug};
  if (!file->dwarf || !dwarf_file_require_unit(file, offset) ||
      !dwarf_offdie(file->dwarf, offset, &die.raw))
    die.debug = NULL;
  return die;
}

Die die_at_offset(ModuleDebug *debug, Dwarf_CU *near, uint64_t offset) {
  Dwarf *dwarf = dwarf_cu_getdwarf(near);
  if (dwarf == debug->main.dwarf) return die_in_file(debug, &debug->main, offset);
  if (dwarf == debug->supplement.dwarf) return die_in_file(debug, &debug->supplement, offset);
  Die split = {.debug = debug};
  return dwarf_offdie(dwarf, offset, &split.raw) ? split : (Die){0};
}

static uint64_t offset_in(const ModuleDebug *debug, Dwarf_Attribute *attribute) {
  Dwarf_Die unit;
  uint8_t offset_size = 4;
  dwarf_cu_die(attribute->cu, &unit, NULL, NULL, NULL, &offset_size, NULL, NULL);
  return bytes_number((Bytes){attribute->valp, offset_size, debug->main.elf->bytes.platform});
}

Die die_follow(ModuleDebug *debug, Dwarf_Attribute *reference) {
  switch (reference->form) {
    case DW_FORM_ref_addr: return die_at_offset(debug, reference->cu, offset_in(debug, reference));
    case DW_FORM_ref_sup4:
    case DW_FORM_GNU_ref_alt:
      return die_in_file(debug, &debug->supplement, offset_in(debug, reference));
    case DW_FORM_ref_sig8: section_whole(debug->main.info); break;
    default: break;
  }
  Die die = {.debug = debug};
  return dwarf_formref_die(reference, &die.raw) ? die : (Die){0};
}

Die die_origin(Die *die) {
  Dwarf_Attribute reference;
  if (die->debug && (dwarf_attr(&die->raw, DW_AT_abstract_origin, &reference) ||
                     dwarf_attr(&die->raw, DW_AT_specification, &reference) ||
                     dwarf_attr(&die->raw, DW_AT_signature, &reference)))
    return die_follow(die->debug, &reference);
  return (Die){0};
}

Die die_declaration(Die *die) {
  Die last = *die;
  for (unsigned i = 0; i < DIE_MAX_ORIGINS; i++) {
    Die origin = die_origin(&last);
    if (!origin.debug) break;
    last = origin;
  }
  return last;
}

bool die_attribute(Die *die, unsigned name, Dwarf_Attribute *attribute) {
  Die at = *die;
  for (unsigned i = 0; at.debug && i < DIE_MAX_ORIGINS; i++, at = die_origin(&at))
    if (dwarf_attr(&at.raw, name, attribute)) return true;
  return false;
}

Die die_reference(Die *die, unsigned name) {
  Dwarf_Attribute reference;
  return die_attribute(die, name, &reference) ? die_follow(die->debug, &reference) : (Die){0};
}

static bool points_into(const ElfSection *section, const char *string, uint64_t *offset) {
  *offset = (uintptr_t)string - (uintptr_t)section_bytes(section).data;
  return *offset < section_bytes(section).size;
}

static const char *string_if_sound(const DwarfFile *file, uint64_t offset) {
  enum { EXAMINED = 32 };
  const char *string = section_string(file->strings, offset);
  return string && !section_is_compressed(file->strings) &&
                 elf_file_has_hole(file->elf, bytes_slice(section_bytes(file->strings),
                                                          offset + strlen(string), EXAMINED))
             ? NULL
             : string;
}

const char *die_string(Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  if (!die_attribute(die, name, &attribute)) return NULL;
  ElfSection *shared = die->debug->supplement.strings;
  if (attribute.form == DW_FORM_GNU_strp_alt || attribute.form == DW_FORM_strp_sup)
    return section_string(shared, offset_in(die->debug, &attribute));
  const char *string = dwarf_formstring(&attribute);
  uint64_t offset = 0;
  if (points_into(die->debug->main.strings, string, &offset))
    return string_if_sound(&die->debug->main, offset);
  return points_into(shared, string, &offset) ? section_string(shared, offset) : string;
}

uint64_t die_number(Die *die, unsigned name, uint64_t fallback) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  return die_attribute(die, name, &attribute) && dwarf_formudata(&attribute, &number) == 0
             ? number
             : fallback;
}

bool die_flag(Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  bool flag = false;
  return die_attribute(die, name, &attribute) && dwarf_formflag(&attribute, &flag) == 0 && flag;
}

bool die_has_one_location(Die *die) {
  Dwarf_Attribute attribute;
  Dwarf_Block block;
  return dwarf_attr(&die->raw, DW_AT_location, &attribute) &&
         dwarf_formblock(&attribute, &block) == 0 && block.length && block.data[0] != DW_OP_fbreg;
}

const char *die_linkage_name(Die *die) {
  const char *name = die_string(die, DW_AT_linkage_name);
  return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

Die die_unit(Die *die) {
  Die unit = {.debug = die->debug};
  return die->debug && dwarf_diecu(&die->raw, &unit.raw, NULL, NULL) ? unit : (Die){0};
}

/* Entries lie in the order of a walk, so the last child that starts before `die` contains it. */
Die die_parent(Die *die) {
  Die parent = die_unit(die);
  if (!parent.debug || parent.raw.addr == die->raw.addr) return (Die){0};
  Unit *unit = unit_of(die);
  for (unsigned depth = 0; depth < DIE_MAX_DEPTH; depth++) {
    const ChildRange *child = ranges_find(unit_children(unit, &parent), (uintptr_t)die->raw.addr);
    if (!child) break;
    if (child->address == die->raw.addr) return parent;
    parent.raw = (Dwarf_Die){.addr = child->address, .cu = die->raw.cu};
  }
  return (Die){0};
}

static uint64_t language_of(Die *die) {
  Die unit = die_unit(die);
  return die_number(&unit, DW_AT_language, 0);
}

/* Newer than libdw's list. */
enum { LANGUAGE_C17 = 0x2c, LANGUAGE_FORTRAN18 = 0x2d, LANGUAGE_C23 = 0x3e };

bool die_is_c(Die *die) {
  uint64_t language = language_of(die);
  return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
         language == DW_LANG_C11 || language == LANGUAGE_C17 || language == LANGUAGE_C23 ||
         language == DW_LANG_Mips_Assembler;
}

bool die_is_fortran(Die *die) {
  uint64_t language = language_of(die);
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08 || language == LANGUAGE_FORTRAN18;
}

bool die_is_rust(Die *die) { return language_of(die) == DW_LANG_Rust; }
bool die_is_go(Die *die) { return language_of(die) == DW_LANG_Go; }

static const char *name_for_unnamed(Die *die) {
  if (die_tag(die) == DW_TAG_namespace) return "(anonymous namespace)";
  FOR_EACH_CHILD (member, die) {
    if (die_tag(&member) == DW_TAG_subprogram && die_name(&member) &&
        g_str_has_prefix(die_name(&member), "operator()"))
      return "{lambda}";
  }
  return "{unnamed}";
}

static void prepend_component(GString *name, const char *component) {
  if (name->len) g_string_prepend(name, "::");
  g_string_prepend(name, component);
}

const char *die_qualified_name(Die *die) {
  g_autoptr(GString) name = g_string_new(NULL);
  Die at = *die;
  for (unsigned depth = 0; at.debug && depth < DIE_MAX_DEPTH; depth++) {
    const char *mangled = die_linkage_name(&at);
    /* gcc gives the functions that it makes for OpenMP a mangled name and no other. */
    if (!mangled && die_tag(&at) == DW_TAG_subprogram) mangled = die_name(&at);
    if (mangled && (g_str_has_prefix(mangled, "_Z") || g_str_has_prefix(mangled, "_R"))) {
      g_autofree char *plain = demangle_symbol(mangled);
      if (strcmp(plain, mangled) != 0 && !strstr(plain, UNSPELLED_ARGUMENTS)) {
        prepend_component(name, plain);
        break;
      }
    }
    Die declaration = die_declaration(&at);
    const char *own = die_name_with_arguments(&at);
    if (!own && depth == 0) return NULL;
    if (die_tag(&at) != DW_TAG_lexical_block)
      prepend_component(name, own ? own : name_for_unnamed(&at));
    if (die_is_c(&declaration)) break;
    at = die_parent(&declaration);
    if (at.raw.addr == die_unit(&at).raw.addr) break;
  }
  return die->debug ? module_debug_intern(die->debug, name->str) : NULL;
}

bool die_next_range(Die *die, RangeWalk *walk) {
  Range *range = &walk->range;
  while ((walk->next =
              dwarf_ranges(&die->raw, walk->next, &walk->base, &range->start, &range->end)) > 0)
    if (module_debug_is_code(die->debug, *range)) return true;
  return false;
}

bool die_covers(Die *die, uint64_t file_address) {
  for (RangeWalk walk = {0}; die_next_range(die, &walk);)
    if (range_contains(walk.range, file_address)) return true;
  return false;
}

/* Where a function has a cold part, compilers list the range of its entry first. */
uint64_t die_entry(Die *die) {
  RangeWalk walk = {0};
  return die->debug && die_next_range(die, &walk) ? walk.range.start : 0;
}
