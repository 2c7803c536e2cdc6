/* Some compilers leave tables for their language's runtime, which outlast stripping. For the code
 * that they cover they take the place of CFI, and of DWARF's names and lines. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

typedef enum {
  STEP_RETURN,
  STEP_SWITCH,    /* the caller is on another stack */
  STEP_INTERRUPT, /* the runtime planted this call, so the caller's pc is no return address */
  STEP_OUTERMOST,
} StepKind;

/* One walk's step from a frame to its caller. */
typedef struct {
  int32_t tid; /* 0 for a stack that is on no thread */
  StepKind kind;
  uint64_t cfa;
} TableStep;

struct TableReader {
  /* NULL if the module has no such tables, or with the reason why they cannot be read. */
  void *(*open)(const Process *process, Module *module, GError **error);
  void (*close)(void *tables);
  /* What the tables say of an address, for Site.entry; NULL if they do not cover it. */
  const void *(*find)(void *tables, uint64_t address);
  /* Appends the SourceFrames, and returns where the function starts. */
  uint64_t (*describe)(const void *entry, GArray *frames);
  Absence (*step)(const void *entry, const Registers *callee, TableStep *step, Registers *caller);
};

/* It must come before any site is made. */
void debug_info_add_reader(DebugInfo *info, const TableReader *reader);

/* The tables of the first module with a site that `reader`, or any if it is NULL, has opened. */
void *debug_info_tables(const DebugInfo *info, const TableReader *reader);

/* Why a module's tables were declined, or NULL. */
const char *debug_info_table_refusal(DebugInfo *info, const Module *module);
