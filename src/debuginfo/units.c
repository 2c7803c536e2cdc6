#include "units.h"

#include "index_cache.h"
#include "lines.h"
#include "split_units.h"

#define RANGES_INDEX "ranges"

typedef struct {
  Range range;
  uint64_t offset;
} UnitRange;

static void unit_destroy(void *data) {
  Unit *unit = data;
  g_hash_table_unref(unit->children);
  g_clear_pointer(&unit->functions, g_array_unref);
  for (IndexKind kind = 0; kind < INDEX_KINDS; kind++)
    g_clear_pointer(&unit->names[kind], g_array_unref);
  g_clear_pointer(&unit->lines, line_table_destroy);
  g_free(unit);
}

Unit *unit_of(Die *die) {
  ModuleDebug *debug = die->debug;
  if (!debug->units) debug->units = g_hash_table_new_full(NULL, NULL, NULL, unit_destroy);
  Unit *unit = g_hash_table_lookup(debug->units, die->raw.cu);
  if (unit) return unit;
  unit = g_new0(Unit, 1);
  unit->root = unit->skeleton = die_unit(die);
  unit->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  g_hash_table_insert(debug->units, die->raw.cu, unit);
  return unit;
}

/* The root entry of the unit at `*offset`, without opening its split unit. */
static Die next_root(ModuleDebug *debug, DwarfFile *file, uint64_t *offset) {
  uint64_t start = *offset;
  size_t header_size = 0;
  Die root = {.debug = debug};
  bool found = file->dwarf && dwarf_file_require_unit(file, start) &&
               dwarf_next_unit(file->dwarf, start, offset, &header_size, NULL, NULL, NULL, NULL,
                               NULL, NULL) == 0 &&
               dwarf_offdie(file->dwarf, start + header_size, &root.raw);
  file->is_damaged |= file->dwarf && start < section_bytes(file->info).size &&
                      (!found || die_tag(&root) == DW_TAG_invalid);
  if (!found) *offset = start;
  return found ? root : (Die){0};
}

/* A large constant is the one thing that can fill a block of a unit with zeros. */
static bool has_constant_at(Die *parent, const uint8_t *place, unsigned depth) {
  Dwarf_Attribute constant;
  Dwarf_Block block;
  if (depth <= DIE_MAX_DEPTH)
    FOR_EACH_CHILD (child, parent) {
      if ((dwarf_attr(&child.raw, DW_AT_const_value, &constant) &&
           dwarf_formblock(&constant, &block) == 0 &&
           (size_t)(place + 64 - block.data) < block.length) ||
          has_constant_at(&child, place, depth + 1))
        return true;
    }
  return false;
}

static bool is_sound(DwarfFile *file, Die *root, uint64_t start, uint64_t end) {
  Bytes unit = bytes_slice(section_bytes(file->info), start, end - start);
  const uint8_t *hole = elf_file_find_hole(file->elf, unit);
  return !hole || has_constant_at(root, hole, 0) || !elf_file_has_hole(file->elf, unit);
}

Unit *unit_next(ModuleDebug *debug, DwarfFile *file, uint64_t *offset) {
  uint64_t start = *offset;
  Die root = next_root(debug, file, offset);
  if (!root.debug) return NULL;
  Unit *unit = unit_of(&root);
  if (!unit->whole && !is_sound(file, &root, start, *offset)) return NULL;
  if (!unit->whole) {
    Die split = split_unit_open(&root);
    unit->whole = split.debug ? unit_of(&split) : unit;
    unit->whole->skeleton = root;
  }
  return unit->whole;
}

GArray *unit_children(Unit *unit, Die *parent) {
  GArray *children = g_hash_table_lookup(unit->children, parent->raw.addr);
  if (children) return children;
  children = g_array_new(FALSE, FALSE, sizeof(ChildRange));
  FOR_EACH_CHILD (child, parent) {
    ChildRange entry = {{(uintptr_t)child.raw.addr, UINTPTR_MAX}, child.raw.addr};
    g_array_append_val(children, entry);
  }
  g_hash_table_insert(unit->children, parent->raw.addr, children);
  return children;
}

static void add_unit_range(ModuleDebug *debug, Range range, uint64_t offset) {
  UnitRange entry = {range, offset};
  if (module_debug_is_code(debug, range)) g_array_append_val(debug->unit_ranges, entry);
}

static void read_address_table(ModuleDebug *debug, Bytes table) {
  size_t tuple_size = 2 * (size_t)table.platform.word_size;
  for (Cursor sets = cursor_over(table); sets.left;) {
    size_t before = sets.left;
    size_t offset_size = 0;
    uint64_t length = cursor_unit_length(&sets, &offset_size);
    size_t header_size = before - sets.left + offset_size + 4;
    Cursor set = cursor_over(cursor_take(&sets, length));
    cursor_take(&set, 2);
    uint64_t offset = cursor_uint(&set, offset_size);
    if (cursor_uint(&set, 1) != table.platform.word_size || cursor_uint(&set, 1)) continue;
    cursor_take(&set, -header_size % tuple_size);
    while (set.left >= tuple_size) {
      uint64_t start = cursor_word(&set);
      add_unit_range(debug, (Range){start, start + cursor_word(&set)}, offset);
    }
  }
}

/* gcc and the assembler list every unit in .debug_aranges; clang and Go list none. Knowing that the
 * table is complete spares inflating every unit for code that has none, such as _start. */
static bool is_built_by_gcc_alone(ElfFile *elf) {
  Cursor comments = cursor_over(section_whole(elf_file_section(elf, ".comment")));
  bool has_gcc = false;
  while (comments.left) {
    const char *tool = cursor_string(&comments);
    if (g_str_has_prefix(tool, "GCC:"))
      has_gcc = true;
    else if (*tool && !g_str_has_prefix(tool, "Linker:") && !g_str_has_prefix(tool, "mold "))
      return false;
  }
  return has_gcc && !elf_file_section(elf, ".note.go.buildid") &&
         !elf_file_section(elf, ".go.buildinfo");
}

bool unit_listed_at(ModuleDebug *debug, uint64_t file_address, uint64_t *offset) {
  if (!module_debug_source(debug)) return false;
  if (!debug->unit_ranges) {
    debug->unit_ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange));
    read_address_table(debug, section_whole(elf_file_section(debug->main.elf, ".debug_aranges")));
    ranges_sort(debug->unit_ranges);
    debug->unit_ranges_complete = debug->unit_ranges->len && is_built_by_gcc_alone(debug->main.elf);
  }
  const UnitRange *found = ranges_find(debug->unit_ranges, file_address);
  if (found) *offset = found->offset;
  return found;
}

static void read_ranges_of_all_units(ModuleDebug *debug) {
  debug->unit_ranges_complete = true;
  g_array_set_size(debug->unit_ranges, 0);
  if (index_cache_load(debug, RANGES_INDEX, debug->unit_ranges)) return;
  debug->unit_ranges_are_own = true;
  for (uint64_t next = 0;;) {
    uint64_t offset = next;
    Die root = next_root(debug, &debug->main, &next);
    if (!root.debug) break;
    for (RangeWalk walk = {0}; die_next_range(&root, &walk);)
      add_unit_range(debug, walk.range, offset);
  }
  ranges_sort(debug->unit_ranges);
}

Unit *unit_at(ModuleDebug *debug, uint64_t file_address) {
  uint64_t offset = 0;
  if (!module_debug_open(debug)) return NULL;
  if (!unit_listed_at(debug, file_address, &offset)) {
    if (debug->unit_ranges_complete) return NULL;
    read_ranges_of_all_units(debug);
    if (!unit_listed_at(debug, file_address, &offset)) return NULL;
  }
  return unit_next(debug, &debug->main, &offset);
}

void units_store_index(ModuleDebug *debug) {
  if (debug->unit_ranges_are_own) index_cache_store(debug, RANGES_INDEX, debug->unit_ranges);
}

static void collect_functions(Unit *unit, Die *parent, unsigned depth);

static void collect_function(Unit *unit, Die *die, unsigned depth) {
  int tag = die_tag(die);
  if (tag == DW_TAG_subprogram && (die_has(die, DW_AT_low_pc) || die_has(die, DW_AT_ranges))) {
    for (RangeWalk walk = {0}; die_next_range(die, &walk);) {
      ChildRange entry = {walk.range, die->raw.addr};
      g_array_append_val(unit->functions, entry);
    }
  }
  if (depth < DIE_MAX_DEPTH &&
      (unit->searched_deep || tag == DW_TAG_namespace || tag == DW_TAG_module))
    collect_functions(unit, die, depth + 1);
}

/* clang gives no links to siblings, so to list children is to read all under them. The lists of
 * namespaces are kept, since naming a function needs them again. */
static void collect_functions(Unit *unit, Die *parent, unsigned depth) {
  if (unit->searched_deep) {
    FOR_EACH_CHILD (child, parent) collect_function(unit, &child, depth);
    return;
  }
  const GArray *children = unit_children(unit, parent);
  FOR_EACH_ELEMENT (const ChildRange, each, children)
    collect_function(
        unit, &(Die){parent->debug, .raw = {.addr = each->address, .cu = parent->raw.cu}}, depth);
}

static void index_functions(Unit *unit) {
  g_clear_pointer(&unit->functions, g_array_unref);
  unit->functions = g_array_new(FALSE, FALSE, sizeof(ChildRange));
  collect_functions(unit, &unit->root, 0);
  ranges_sort(unit->functions);
}

Die unit_function_at(Unit *unit, uint64_t file_address) {
  if (!unit->functions) index_functions(unit);
  const ChildRange *found = ranges_find(unit->functions, file_address);
  /* Few functions are inside classes or other functions, and most of the entries are. */
  if (!found && !unit->searched_deep) {
    unit->searched_deep = true;
    index_functions(unit);
    found = ranges_find(unit->functions, file_address);
  }
  return found ? (Die){.debug = unit->root.debug,
                       .raw = {.addr = found->address, .cu = unit->root.raw.cu}}
               : (Die){0};
}
