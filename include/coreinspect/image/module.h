/* One executable or library of the dead process, and the files that are known to match it. */
#pragma once

#include "coreinspect/base/absence.h"
#include "coreinspect/base/ranges.h"
#include "coreinspect/image/core.h"
#include "coreinspect/image/elf_file.h"

/* After a crash or an overrun, the analysis is tried again with less of what can cause one. */
typedef enum { USE_ALL, USE_NO_DWARF, USE_NO_LIBDW } DebugUse;

typedef struct {
  const char *executable; /* named by the user, or NULL */
  const char *sysroot;    /* where the paths in the core start, or NULL for / */
  char **debug_dirs;      /* searched before /usr/lib/debug; may be NULL */
  OpenFiles *open_files;  /* may be NULL */
  Cache *cache;           /* may be NULL */
  bool may_fetch;         /* from debuginfod */
  DebugUse debug_use;
} SearchPaths;

/* False, with the reason, if nothing could be fetched from debuginfod. */
bool debuginfod_check(GError **error);

typedef enum { FILE_MISSING, FILE_MISMATCH, FILE_UNVERIFIED, FILE_VERIFIED } FileStatus;

typedef struct SymbolTable SymbolTable;

typedef struct {
  Range range;
  uint64_t bias; /* an address in the file plus the bias is the address in the process */
  unsigned index;
  char *path;
  char *name;
  Bytes build_id;
  Bytes package; /* the JSON of its .note.package */
  uint64_t entry;
  GArray *headers;         /* GElf_Phdr; empty if neither the core nor a file has them */
  uint64_t link_map;       /* the address of the dynamic linker's record, or 0 */
  uint64_t dynamic;        /* where that record puts the dynamic section, if it led to the module */
  uint64_t archive_offset; /* of its ELF header, in a file that holds more than the module */
  bool is_minimised;       /* the core has zeros in place of some of its headers */
  bool is_generated;       /* by the program as it ran; its file is from the core */

  /* If the core lacks the module's headers, those of its file are used. They are placed by the
   * first mapping, by the program's entry point, or else by the bias. */
  bool has_dumped_headers, is_placed_by_entry;
  const Mapping *first_mapping;

  FileStatus status;
  ElfFile *file; /* NULL if missing or mismatched: such a file is never read */
  char *refusal; /* why no file is in use */

  const SearchPaths *search;
  bool debug_file_sought;
  bool is_worth_fetching;    /* a stack passes through it */
  ElfFile *embedded_symbols; /* MiniDebugInfo */
  ElfFile *separate_debug_file;
  char *debug_refusal; /* why a debug file that was found is not in use */
  char *debug_damage;  /* the same, if it is cut or damaged */
  char *fetch_failure; /* why debuginfod could not say whether it has a file */
  SymbolTable *symbols[2];
} Module;

const char *file_status_name(FileStatus status);

/* Without the mark that the kernel gives a deleted file. The caller frees it. */
char *path_of_mapped_file(const char *name);

/* Goes through the module's program headers of one type. */
#define FOR_EACH_HEADER(header, module, type) \
  for (const GElf_Phdr *(header) = NULL; ((header) = module_next_header(module, type, header));)
const GElf_Phdr *module_next_header(const Module *module, uint32_t type, const GElf_Phdr *last);

/* The first program header of this type, or NULL. */
const GElf_Phdr *module_header(const Module *module, uint32_t type);

/* The PT_LOAD header that covers `address`, or NULL. */
const GElf_Phdr *module_load_at(const Module *module, uint64_t address);

/* The function that holds `address`, by the file's unwind table alone; empty if it has none. */
Range module_unwind_range(const Module *module, uint64_t address);

/* Range, for every function there; a static program may have no table to search. The caller frees
 * the array. */
GArray *module_unwind_ranges(const Module *module);

/* True for the C and C++ runtime libraries, the dynamic linker and the vdso; false for NULL. */
bool module_is_runtime(const Module *module);

/* Why nothing can be read from the module's file. */
Absence module_absence(const Module *module);

/* The file that has the module's DWARF or, failing that, its full symbol table: its own, or a
 * verified separate one, found on first use. NULL if there is none. */
ElfFile *module_debug_file(Module *module);

/* Opens the verified dwz file that `debug_file` refers to; the caller closes it. Sets `error` if
 * there is a reference that cannot be followed. */
ElfFile *module_open_supplement(Module *module, ElfFile *debug_file, GError **error);

/* A descriptor of the first .dwo file that `accepts`, anywhere in the search path; or -1. */
int module_open_split_file(const Module *module, const ElfFile *debug_file, const char *directory,
                           const char *name, bool (*accepts)(ElfFile *file, void *data),
                           void *data);
