/* What the parts of the OpenCL reader share. */
#pragma once

#include "coreinspect/opencl/opencl.h"
#include "coreinspect/opencl/table.h"

#define OPENCL_LAYER_NAME "libcoreinspect-opencl"

/* opencl_modules.c */

bool process_uses_opencl(const Process *process);

typedef enum {
  ROLE_NONE,
  ROLE_CREATES_OBJECTS,
  ROLE_IMPLEMENTS /* a loader, layer or driver */
} Role;

/* One for each module, by its index. The caller frees the array. */
Role *opencl_module_roles(const Process *process);

/* opencl_table.c */

/* ABSENT_EMPTY if the layer was not loaded, ABSENT_NOT_INITIALIZED if no loader started it. */
Absence opencl_table_find(const Process *process, uint64_t *address);

/* Appends the live records to an array of OpenclRecord. With an absence, they are those that could
 * be read and are sound. ABSENT_UNSUPPORTED is for another version, which `table` then has. */
Absence opencl_table_read(MemoryReader memory, uint64_t address, OpenclTable *table,
                          GArray *records);

/* opencl_sites.c */

typedef struct {
  const SourceFrame *source;
  Module *module; /* NULL if the code is no longer there */
  uint64_t return_address;
} CreationFrame;

/* One way through the source to a call that makes memory objects. */
typedef struct {
  GArray *frames; /* CreationFrame, innermost first, from the program's own code on; never empty */
  const char *callee; /* what the first of them called, if not the OpenCL API itself */
  unsigned number;    /* from 1, by falling total */
  uint64_t count, first_serial;
  uint64_t bytes, shared_bytes; /* the second are of sub-buffers, and so of their parents too */

  /* Set by creation_site_read_source; NULL where the source does not tell. */
  char *variable;
  bool is_variable_inferred; /* from the custom of wrappers alone */
  GPtrArray *statements;     /* of the first frames, each text or NULL */
} CreationSite;

/* Groups records by site. `site_of` gets the site of each record, in their order. */
GPtrArray *creation_sites_collect(DebugInfo *info, const GArray *records, GPtrArray *site_of);

static inline const CreationFrame *creation_frame(const CreationSite *site, guint index) {
  return index < site->frames->len ? &g_array_index(site->frames, CreationFrame, index) : NULL;
}

/* Which frame stands for the site: the first, or the Fortran code that calls it as a wrapper. */
guint creation_site_place(const CreationSite *site);

/* "solver.c:12", or else "app+0x1238"; the caller frees it. */
char *creation_frame_place(const CreationFrame *frame);

/* opencl_names.c */

void creation_site_read_source(CreationSite *site, const Process *process, SourceTree *sources);

/* opencl_variables.c */

typedef struct {
  char *name;           /* such as "solver->inputs[2]" */
  const char *function; /* NULL for a global */
  int32_t tid;
  uint32_t frame;
  Value value;
  uint64_t handle; /* 0 if the value is absent */
} HandleVariable;

/* Every cl_mem that DWARF leads to from the stacks and the globals, as HandleVariable. `*absence`
 * says if there was no DWARF to ask, or more than could be searched. */
GArray *opencl_find_variables(Inspector *inspector, const GPtrArray *stacks, Absence *absence);

/* opencl_buffers.c */

/* Appends "buffers" and "sites" from the layer's records, and their sum to `status`. */
void opencl_list_records(Inspector *inspector, GArray *records, Absence absence,
                         const GArray *variables, SourceTree *sources, GPtrArray *sections,
                         GString *status);

/* opencl_report.c */

ReportSection *opencl_add_section(GPtrArray *sections, const char *name, const char *title);
