/* What the binaries say about the process's code. A module's DWARF is opened when a frame or a name
 * first needs it, and each address is looked up once. */
#pragma once

#include "coreinspect/image/process.h"

typedef struct DebugInfo DebugInfo;
typedef struct Scope Scope;
typedef struct CfiRow CfiRow;
typedef struct TableReader TableReader;

typedef enum {
  ORIGIN_UNKNOWN,
  ORIGIN_RUNTIME,
  ORIGIN_TOOLCHAIN, /* the standard library, or what the compiler wrote */
  ORIGIN_DEPENDENCY,
  ORIGIN_PROGRAM,
} SourceOrigin;

/* One call in the source. Any part may be unknown: NULL or 0. */
typedef struct {
  const char *function; /* qualified and demangled, without parameters */
  const char *file;
  unsigned line, column;
  Scope *scope;
  struct Unit *unit;        /* whose line table names the file */
  const char *package_path; /* of a runtime's frame: the end of `file`, from its package on */
  const char *language;     /* this and the origin are known only from a language's own tables */
  SourceOrigin origin;
} SourceFrame;

enum { SITE_MOST_TWINS = 3 };

/* A code address that some stack passes through. */
typedef struct {
  uint64_t address;
  Module *module; /* NULL outside all modules */
  bool is_executable;
  const CfiRow *row;         /* NULL without CFI */
  const TableReader *reader; /* of the language's own tables, if they cover it */
  const void *entry;
  /* It is named by its symbol alone, to spare inflating DWARF for a frame that is not shown.
   * Describing it clears this where nothing would be spared. */
  bool is_sketch;

  /* Set by debug_info_describe. */
  SourceFrame *frames; /* inlined calls first; the last is the function they are inlined into */
  unsigned frame_count;
  uint64_t function_entry; /* 0 if unknown */
  /* The first few other functions with this same code; any may be the one called. */
  const char *twins[SITE_MOST_TWINS];
  unsigned twin_count;
} Site;

typedef enum { DEBUG_NOT_READ, DEBUG_NONE, DEBUG_SYMBOLS, DEBUG_DWARF } DebugLevel;

DebugInfo *debug_info_create(const Process *process);
void debug_info_destroy(DebugInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DebugInfo, debug_info_destroy)

const Process *debug_info_process(const DebugInfo *info);

/* The one Site for `address`, with its CFI row. */
Site *debug_info_site(DebugInfo *info, uint64_t address);

/* The same for the unwinder. If the code was generated, this may add a module to the process. */
Site *debug_info_frame_site(DebugInfo *info, uint64_t address);

/* For a command that shows no stack: sites will have no lines and no inlined calls. */
void debug_info_name_by_symbols(DebugInfo *info);

/* Gives a site its names and lines. */
const Site *debug_info_describe(DebugInfo *info, Site *site);

/* gcc moves unlikely code, such as a throw, out of its function. Unlike a function, such a part
 * starts with a frame already on the stack. */
bool debug_info_is_cold_part(DebugInfo *info, uint64_t entry);

/* Of a described site: the function whose code it is, into which its other frames were inlined. */
static inline const SourceFrame *site_outermost(const Site *site) {
  return &site->frames[site->frame_count - 1];
}

typedef struct {
  unsigned thread_count;
  /* Called for every module, by the only thread that is using it. It fills the time that the other
   * threads would spend waiting for one to inflate a section. May be NULL. */
  void (*visit_module)(Module *module, void *data);
  void *data;
  bool is_brief; /* the variables of few frames will be read */
} ModuleWork;

/* Makes each sketch a site that is not yet described. */
void debug_info_forget_sketches(DebugInfo *info);

/* Describes all sites made so far, one module to a thread. */
void debug_info_describe_all(DebugInfo *info, const ModuleWork *work);

/* Completes the sections and indexes that were begun, and puts them in any cache. */
void debug_info_store(DebugInfo *info);

DebugLevel debug_info_level(DebugInfo *info, const Module *module);
/* The most that the module's files offer: "dwarf", "symbols" (a full table) or "stripped". */
const char *debug_info_tier(DebugInfo *info, Module *module);
const char *debug_level_name(DebugLevel level);

/* Why debug info that exists for the module is not, or not all, in use; else NULL. */
const char *debug_info_problem(DebugInfo *info, const Module *module);

/* The damage that was met in the module's DWARF so far, or NULL. */
const char *debug_info_damage(DebugInfo *info, const Module *module);
