/* An executable, library or debug file, mapped privately: the file itself is never changed. */
#pragma once

#include <gelf.h>

#include "coreinspect/arch/arch.h"
#include "coreinspect/base/ranges.h"
#include "coreinspect/image/cache.h"
#include "coreinspect/image/section.h"

typedef struct OpenFiles OpenFiles;

typedef struct {
  unsigned extra_owners; /* closing it only lets go while OpenFiles has it too */
  char *path;            /* as opened, inside `root` */
  const char *root;      /* the sysroot it was found in, or NULL */
  Elf *elf;
  const Arch *arch; /* NULL for a CPU without a table */
  Bytes bytes;
  Bytes build_id;
  GHashTable *sections; /* by name; ".zdebug_x" is listed as ".debug_x" */
  int64_t changed_at;   /* by the kernel's own clock, which no tool sets back */
  int64_t modified_at;  /* in nanoseconds */
  bool has_package;     /* a .dwp file lies beside it */
  int fd;               /* kept open only then, since libdw finds the package through it */
  void *copy;           /* of a file that came from memory */
  GMappedFile *archive; /* that it lies in, or NULL */
  uint64_t archive_offset;
  char *damage; /* says how it is cut or damaged, or NULL; what is left can be read */
} ElfFile;

ElfFile *elf_file_open(const char *root, const char *path, GError **error);
/* The one that starts at `offset` of another file, or NULL. */
ElfFile *elf_file_open_inside(const char *root, const char *path, uint64_t offset);
ElfFile *elf_file_from_memory(const char *name, Bytes bytes);
void elf_file_close(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

/* Goes through the sections whose header can be read, with that in `header`. */
#define FOR_EACH_SECTION(scn, header, elf)                       \
  for (Elf_Scn * (scn) = NULL; ((scn) = elf_nextscn(elf, scn));) \
    if (gelf_getshdr(scn, &(header)))

/* Each ElfSection that has contents, by name. */
GHashTable *elf_file_sections(ElfFile *file);

/* NULL if there is no such section or it has no contents. */
ElfSection *elf_file_section(ElfFile *file, const char *name);

/* A failing disk or a broken copy leaves whole blocks of zeros. Returns the first under `part`, or
 * NULL; also if `part` is not of the file as stored. */
const uint8_t *elf_file_find_hole(const ElfFile *file, Bytes part);
/* True, and the file is marked as damaged, if there is one under a part that never has one. */
bool elf_file_has_hole(ElfFile *file, Bytes part);

/* Gives back the memory under a large part that was never written to. It can still be read. */
void elf_file_release(const ElfFile *file, Bytes part);

/* From the lowest address of any code section to the highest. */
Range elf_file_code_range(const ElfFile *file);

/* True if nothing has been done to it since before the file at `path` was written. */
bool elf_file_predates(const ElfFile *file, const char *path);

/* True if this is the checksum of the file on disk, as .gnu_debuglink gives it. */
bool elf_file_has_crc(const ElfFile *file, uint32_t crc);

/* Take the compressed debug sections from the cache, and put there those that were inflated. The
 * second returns false if one proves to be damaged. */
void elf_file_load_sections(ElfFile *file, const Cache *cache);
bool elf_file_store_sections(ElfFile *file, Cache *cache);

/* The name in the cache of an index of this file's DWARF and that of its supplement, which may be
 * NULL. NULL for a file that has no build-id, or that came from a core. The caller frees it. */
char *elf_file_index_name(ElfFile *file, ElfFile *supplement, const char *what);
