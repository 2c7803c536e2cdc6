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
  char *name; /* with its module's; whoever asked frees it */
  uint64_t object;
} RuntimeGlobal;

/* Why a runtime ended the program. Whoever asked takes over the strings that are not const. */
typedef struct {
  guint thread;       /* its index */
  const Frame *frame; /* where it went wrong */
  SignalInfo signal;  /* that came there; its number is 0 if none did */
  const char *kind;   /* as reports name it; NULL leaves the rest to the rules for that signal */
  const char *headline, *detail;
  char *message;
  bool is_message_plain;      /* it adds nothing to the headline */
  char *identity, *signed_as; /* these and the rank are as in a Cause */
  unsigned rank;
  GPtrArray *notes; /* evidence; it exists beforehand */
} RuntimeEnding;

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
  /* For a compiled language, whose frames are native ones and which needs no `owner`. */
  const TableReader *tables;
  /* False unless the runtime was ending the program. `threads` are those of `add_frames`. */
  bool (*find_ending)(void *state, const GArray *threads, RuntimeEnding *ending);
  /* Appends a RuntimeGlobal for each of the program's global variables. */
  void (*add_globals)(void *state, GArray *globals);
  /* True for a module that is its interpreter and nothing else. */
  bool (*is_interpreter)(const Module *module);
} Language;

/* A language as one process has it. */
struct Runtime {
  const Language *language;
  void *state;
  const ObjectModel *objects; /* may be NULL */
};

/* For g_array_set_clear_func. */
void local_clear(void *local);
