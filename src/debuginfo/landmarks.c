#include "coreinspect/debuginfo/landmarks.h"

#include "lines.h"
#include "scope.h"

typedef struct {
  const SourceFrame *frame;
  GArray *found;
} Search;

Bytes frame_file_md5(const SourceFrame *frame) { return unit_file_md5(frame->unit, frame->file); }

bool frame_is_c_family(const SourceFrame *frame) {
  enum { CXX_17 = 0x2a, CXX_20 = 0x2b, C_17 = 0x2c }; /* older elfutils lack these */
  switch (die_number(&frame->unit->root, DW_AT_language, 0)) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case C_17:
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case CXX_17:
    case CXX_20: return true;
    default: return false;
  }
}

/* The number is one of the unit that has the attribute, which under LTO is not the entry's own. */
static bool is_in_file(Die *die, unsigned attribute, const char *path) {
  Dwarf_Attribute file;
  Die unit = {.debug = die->debug};
  return die_attribute(die, attribute, &file) &&
         dwarf_cu_die(file.cu, &unit.raw, NULL, NULL, NULL, NULL, NULL, NULL) &&
         dwarf_cu_getdwarf(file.cu) != unit.debug->supplement.dwarf &&
         g_strcmp0(unit_file_name(unit_of(&unit), die_number(die, attribute, 0)), path) == 0;
}

static bool is_function(Die *die) {
  return die_tag(die) == DW_TAG_subprogram || die_tag(die) == DW_TAG_inlined_subroutine;
}

/* Its line is 0 unless the file spells the entry's name. gcc calls a pack's members `name#0`. */
static Landmark declaration_of(Die *die, const char *path) {
  const char *name = die_name(die);
  if (!name || !(g_ascii_isalpha(*name) || *name == '_') || g_str_has_prefix(name, "operator") ||
      strchr(name, '#') || die_flag(die, DW_AT_artificial) || die_is_fortran(die) ||
      !is_in_file(die, DW_AT_decl_file, path))
    return (Landmark){0};
  return (Landmark){die_number(die, DW_AT_decl_line, 0), die_number(die, DW_AT_decl_column, 0),
                    name, is_function(die)};
}

static void add(Search *search, Landmark landmark) {
  /* gfortran's columns are where a line may end, not where its text does. */
  if (die_is_fortran(&search->frame->unit->root)) landmark.column = 0;
  if (landmark.line) g_array_append_val(search->found, landmark);
}

static void add_row(unsigned line, unsigned column, void *search) {
  add(search, (Landmark){line, .column = column});
}

static void add_entries(Search *search, Die *die, unsigned depth) {
  const char *path = search->frame->file;
  int tag = die_tag(die);
  if (is_function(die) || tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
    add(search, declaration_of(die, path));
  if (die_has(die, DW_AT_call_line) && is_in_file(die, DW_AT_call_file, path))
    add_row(die_number(die, DW_AT_call_line, 0), die_number(die, DW_AT_call_column, 0), search);
  /* The parameters of a function that the compiler made, such as a coroutine's, are made up too. */
  bool is_made_up = is_function(die) && die_flag(die, DW_AT_artificial);
  if (depth < DIE_MAX_DEPTH)
    FOR_EACH_CHILD (child, die)
      if (!is_made_up || die_tag(&child) != DW_TAG_formal_parameter)
        add_entries(search, &child, depth + 1);
}

GArray *frame_landmarks(const SourceFrame *frame) {
  Search search = {frame, g_array_new(FALSE, FALSE, sizeof(Landmark))};
  if (!frame->scope) {
    unit_visit_rows(frame->unit, (Range){0, UINT64_MAX}, frame->file, add_row, &search);
    return search.found;
  }
  add_entries(&search, &frame->scope->function, 0);
  for (RangeWalk walk = {0}; die_next_range(&frame->scope->function, &walk);)
    unit_visit_rows(frame->unit, walk.range, frame->file, add_row, &search);
  return search.found;
}

static void add_later_entries(Search *search, Die *parent, unsigned depth) {
  FOR_EACH_CHILD (child, parent) {
    if (!is_function(&child) && depth < DIE_MAX_DEPTH) add_later_entries(search, &child, depth + 1);
    if (die_number(&child, DW_AT_decl_line, 0) > search->frame->line)
      add(search, declaration_of(&child, search->frame->file));
  }
}

GArray *frame_later_declarations(const SourceFrame *frame) {
  Search search = {frame, g_array_new(FALSE, FALSE, sizeof(Landmark))};
  if (!frame->scope) return search.found;
  Die declaration = die_declaration(&frame->scope->call);
  Die unit = die_unit(&declaration);
  add_later_entries(&search, &unit, 0);
  return search.found;
}
