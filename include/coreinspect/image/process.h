/* The dead process: its core, its modules, and its memory put together from both. */
#pragma once

#include "coreinspect/arch/instruction.h"
#include "coreinspect/image/core.h"
#include "coreinspect/image/module.h"

typedef struct {
  Core *core;
  const Arch *arch;
  uint64_t word_size;      /* that of its platform */
  GPtrArray *modules;      /* Module, in the dynamic linker's search order where that is known */
  GArray *module_ranges;   /* ModuleRange */
  GArray *registered_code; /* NULL until process_open_generated needs it */
  Module *executable;      /* NULL if the core does not say which it is */
  uint64_t rendezvous;     /* the dynamic linker's r_debug, or 0 */
  const SearchPaths *search;
  GHashTable *contradictions; /* why a file cannot be one that ran, by its path */
  bool is_minimised;          /* the core has zeros for much that was not dumped */
} Process;

/* `search` must outlive the process. */
Process *process_open(const char *core_path, const SearchPaths *search, GError **error);
/* The same for a core that is open, which it takes over. */
Process *process_from_core(Core *core, const SearchPaths *search, unsigned jobs, GError **error);

/* A binary by itself, as a process without threads or writable memory: for names and types. */
Process *process_open_binary(const char *path, const SearchPaths *search, GError **error);
bool file_is_binary(const char *path);
bool file_is_script(const char *path);

static inline bool file_is_program(const char *path) {
  return file_is_binary(path) || file_is_script(path);
}

/* A source file, which cannot lead outside `root` by any link; NULL if there is none. */
GMappedFile *source_file_open(const char *root, const char *path);

void process_close(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_close)

/* Finds the modules again without this file, which ends all pointers to them. `reason` must outlive
 * the process. */
void process_refuse_file(Process *process, const ElfFile *file, const char *reason);

Module *process_module_at(const Process *process, uint64_t address);

/* For code that is in no module: adds the object that the program registered for it through GDB's
 * JIT interface, as the last module. NULL if there is none. */
Module *process_open_generated(Process *process, uint64_t address);

/* Word `word` of glibc's description of its own structures for debuggers. That of a field is its
 * size in bits, a count and its offset; a size has one word. */
bool process_read_descriptor(const Process *process, const char *name, unsigned word,
                             uint64_t *number);

bool process_uses_musl(const Process *process);

/* True if the kernel loaded no dynamic linker for it. */
static inline bool process_is_static(const Process *process) {
  return !core_auxv(process->core, AT_BASE);
}

/* The program's name, for headings. */
const char *process_name(const Process *process);
/* The name of the link by which it was started, if that is not like its own; else NULL. The caller
 * frees it. */
char *process_alias(const Process *process);

/* Copies bytes from the core or, for read-only pages that were not dumped, from the module's file.
 * A writable page never comes from a file. Integers are for the typed reads that follow. */
Absence process_read(const Process *process, uint64_t address, uint8_t *buffer, size_t size);
/* What reading the byte at `address` would give, in the whole core, without reading it. */
Absence process_probe(const Process *process, uint64_t address);

/* An unsigned integer of at most eight bytes. `*number` is left alone if it cannot be read. */
Absence process_read_uint(const Process *process, uint64_t address, size_t size, uint64_t *number);
Absence process_read_words(const Process *process, uint64_t address, uint64_t *words, size_t count);

static inline Absence process_read_word(const Process *process, uint64_t address, uint64_t *word) {
  return process_read_uint(process, address, process->word_size, word);
}

/* For callers to whom an integer that cannot be read is as good as 0. */
uint64_t process_uint_or_zero(const Process *process, uint64_t address, size_t size);

static inline uint64_t process_word_or_zero(const Process *process, uint64_t address) {
  return process_uint_or_zero(process, address, process->word_size);
}

static inline int64_t process_signed_word(const Process *process, uint64_t word) {
  return sign_extend(word, 8 * process->word_size);
}

/* Appends the NUL-terminated string at `address`. Gives ABSENT_OVER_BUDGET after `limit` bytes. */
Absence process_read_string(const Process *process, uint64_t address, size_t limit, GString *out);

MemoryReader process_memory(const Process *process);

/* As decoder_create, and it knows Thumb code from Arm code. */
Decoder *process_create_decoder(const Process *process);

bool process_is_mapped(const Process *process, uint64_t address);
bool process_is_executable(const Process *process, uint64_t address);

/* True, and its file is marked as damaged, if the code that ran at `address` is zeros there. */
bool process_code_is_lost(const Process *process, uint64_t address);

/* True for memory that a verified binary defines and the program could not write. */
bool process_is_constant(const Process *process, uint64_t address);
