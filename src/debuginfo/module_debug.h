/* One module's DWARF. Only one thread at a time may use a ModuleDebug, because libdw has no locks.
 *
 * The large sections are inflated on demand, so libdw must not be led to bytes that nobody has
 * required: take units from units.h, and follow references and strings through die.h. */
#pragma once

#include "coreinspect/debuginfo/names.h"
#include "coreinspect/debuginfo/own_tables.h"
#include "dwarf_file.h"

typedef struct {
  DebugInfo *all;
  Module *module;
  bool dwarf_sought;
  DwarfFile main, supplement;
  char *problem;
  Range code; /* from the file and never the core, since cached indexes depend on it */

  bool tables_sought;
  const TableReader *reader;
  void *tables;
  GError *table_refusal;

  bool eh_frame_sought, eh_frame_checked;
  Dwarf_CFI *eh_frame;

  GHashTable *units;                              /* Unit, by Dwarf_CU */
  GArray *unit_ranges;                            /* UnitRange */
  bool unit_ranges_complete, unit_ranges_are_own; /* the latter if read from the units */

  GHashTable *types;     /* Type, by the address of its DIE */
  GHashTable *functions; /* with their call sites, by the same */
  GHashTable *described; /* the Die of a type, by its descriptor */
  struct NameIndex *names;
  unsigned naming_depth; /* of the template arguments that are being spelled */

  GStringChunk *strings;
  GPtrArray *allocations;
} ModuleDebug;

struct DebugInfo {
  const Process *process;
  GPtrArray *modules; /* ModuleDebug, by Module.index */
  ModuleDebug built;  /* owns the types that no module defines */
  SearchReach reach;
  bool names_by_symbols;
  GHashTable *sites; /* Site, by address */
  GSList *readers;   /* TableReader */
};

static inline ModuleDebug *module_debug(DebugInfo *info, const Module *module) {
  return info->modules->pdata[module->index];
}

static inline Platform module_debug_platform(const ModuleDebug *debug) {
  return debug->all->process->arch->platform;
}

void module_debug_clear(ModuleDebug *debug);

/* The file that has the DWARF, or NULL. Nothing of it is inflated yet. */
ElfFile *module_debug_source(ModuleDebug *debug);

/* Opens the DWARF on first use; false if there is none. */
bool module_debug_open(ModuleDebug *debug);

/* These hand a heap block or a string over to the module, which frees it with itself. */
void *module_debug_keep(ModuleDebug *debug, void *block);
const char *module_debug_intern(ModuleDebug *debug, const char *text);

/* False for the ranges that linkers leave behind for code they discarded. */
static inline bool module_debug_is_code(const ModuleDebug *debug, Range range) {
  return range.start >= debug->code.start && range.start < range.end &&
         range.end <= debug->code.end;
}
