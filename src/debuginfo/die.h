/* Debugging information entries, read in a way that is safe on sections inflated on demand. */
#pragma once

#include "module_debug.h"

/* How deep entries may nest, and how long a chain of references may be. */
enum { DIE_MAX_DEPTH = 200, DIE_MAX_ORIGINS = 16 };

typedef struct {
  ModuleDebug *debug; /* NULL for "no entry" */
  Dwarf_Die raw;
  const void *end; /* of its parent's children, where that is known */
} Die;

static inline int die_tag(Die *die) { return die->debug ? dwarf_tag(&die->raw) : 0; }

Die die_first_child(Die *parent);
void die_advance(Die *die);
/* NOLINTBEGIN(bugprone-macro-parentheses): `child` is being declared. */
#define FOR_EACH_CHILD(child, parent) \
  for (Die child = die_first_child(parent); (child).debug; die_advance(&(child)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The entry that a reference attribute, or an offset in the same file as `near`, leads to. */
Die die_follow(ModuleDebug *debug, Dwarf_Attribute *reference);
Die die_at_offset(ModuleDebug *debug, Dwarf_CU *near, uint64_t offset);

/* The entry that this one is an instance or the definition of, or stands in for. */
Die die_origin(Die *die);
/* The end of the chain of origins: where the source declares the thing. */
Die die_declaration(Die *die);

/* These look at the entry, then along its origins. */
bool die_attribute(Die *die, unsigned name, Dwarf_Attribute *attribute);
Die die_reference(Die *die, unsigned name);
const char *die_string(Die *die, unsigned name);
uint64_t die_number(Die *die, unsigned name, uint64_t fallback);
bool die_flag(Die *die, unsigned name);
const char *die_linkage_name(Die *die);

static inline const char *die_name(Die *die) { return die_string(die, DW_AT_name); }
static inline const char *die_symbol_name(Die *die) {
  return die_linkage_name(die) ? die_linkage_name(die) : die_name(die);
}
static inline bool die_has(Die *die, unsigned name) {
  return die->debug && dwarf_hasattr(&die->raw, name);
}

/* True if it may be a static. A location list is for a local, and costly to read. */
bool die_has_one_location(Die *die);

Die die_unit(Die *die);
Die die_parent(Die *die);
bool die_is_c(Die *die);
bool die_is_fortran(Die *die);
bool die_is_rust(Die *die);
bool die_is_go(Die *die);

/* Its own name, with a class's template arguments even if the compiler left them out. */
const char *die_name_with_arguments(Die *die);

/* The name with its namespaces, classes and enclosing functions; it lives as long as the module. */
const char *die_qualified_name(Die *die);

typedef struct {
  Range range;
  ptrdiff_t next;
  Dwarf_Addr base;
} RangeWalk;

/* Steps through the address ranges of the entry's code, starting from a zeroed walk. */
bool die_next_range(Die *die, RangeWalk *walk);
bool die_covers(Die *die, uint64_t file_address);
/* Where a function is entered, in the file; 0 if it has no code. */
uint64_t die_entry(Die *die);
