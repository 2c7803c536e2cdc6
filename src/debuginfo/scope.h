#pragma once

#include "units.h"

/* A call that is in progress at one address: of a function, or inlined into one. */
struct Scope {
  Die call;     /* a subprogram or an inlined subroutine */
  Die function; /* the subprogram whose code it is */
  Die *blocks;  /* the lexical blocks around the address, outermost first */
  unsigned block_count;
  uint64_t file_address;
  const struct Variable **variables[3]; /* by VariableSet, listed on first use */
  int8_t is_in_prologue;                /* 1 or -1 once known */
};

/* Fills in the frames and the function entry of a site that lies in this module. */
void site_describe(ModuleDebug *debug, Site *site, bool uses_dwarf);

/* own_tables.c. The second replaces the frames that DWARF gave. */
bool site_find_entry(ModuleDebug *debug, Site *site);
void site_describe_by_entry(Site *site, GArray *frames);
