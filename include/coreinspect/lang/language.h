/* What a language's runtime tells of a process. Each has a folder in src/lang, with one table. */
#pragma once

#include "coreinspect/lang/native/waits.h"
#include "coreinspect/lang/owner.h"
#include "coreinspect/lang/section.h"

typedef struct {
  char *name;
  char *type, *value; /* NULL with an absence */
  Absence absence;
  bool is_cut;
} Local;

typedef struct {
  /* In lower case. It names its frames, its sections and its key in `crash`; the first two letters
   * label its frames. */
  const char *name;
  /* Returns the state that the others are given, or NULL if the process has no such runtime. */
  void *(*open)(const Process *process, const GPtrArray *stacks);
  void (*close)(void *state);
  /* Weaves its frames into `threads`, an array of LogicalThread, and appends any of its own. */
  void (*add_frames)(const Runtime *runtime, GArray *threads);
  CodeOwner (*owner)(const SourceFrame *source);
  /* The rest may be NULL. `record` is that of a LogicalFrame. */
  GArray *(*locals)(void *state, const void *record, const FormatOptions *options); /* Local */
  /* False unless `sources` has the very text that the frame's code was made from. */
  bool (*find_source)(void *state, const void *record, SourceTree *sources, SourceSpan *span);
  void (*add_sections)(void *state, const SectionRequest *request, GPtrArray *sections);
  /* Its objects as values, or NULL if they cannot be read. */
  const ObjectModel *(*objects)(void *state, Inspector *inspector);
  /* What the program calls a thread, or NULL. The caller frees it. */
  char *(*thread_name)(void *state, const Stack *stack);
  /* Says which waits, one for each stack, are for its own locks, and who holds those. */
  void (*explain_waits)(void *state, const GPtrArray *stacks, Wait *waits);
  /* The address of its record of each interpreter that runs in the process. */
  const GArray *(*interpreters)(void *state);
} Language;

/* A language as one process has it. */
struct Runtime {
  const Language *language;
  void *state;
  const ObjectModel *objects; /* may be NULL */
};

/* For g_array_set_clear_func. */
void local_clear(void *local);
