/* What CPython was doing in each thread, read from its own structures without debug info. */
#pragma once

#include "coreinspect/lang/language.h"

#define PYTHON_KNOWN_VERSIONS "3.9 to 3.15"

/* In all threads together. */
enum { PYTHON_MAX_FRAMES = 4 << 20 };

typedef struct Python Python;
typedef struct PythonCode PythonCode;
typedef struct PythonThread PythonThread;

/* Columns are byte offsets from 0, the end excluded. Unknown lines are 0, unknown columns -1. */
typedef struct {
  int32_t line, end_line, column, end_column;
} PythonSpan;

/* One place in the source of one function. Frames that stand there share it. */
typedef struct {
  SourceFrame source; /* the function is qualified from 3.11 on */
  int32_t first_line; /* of the function, or of its first decorator */
  PythonSpan span;
  const PythonCode *code;
} PythonSite;

typedef struct {
  const PythonSite *site;
  uint64_t address;
  uint64_t anchor; /* an address in the native frame that runs it, or 0 */
  const PythonThread *thread;
  guint native; /* that frame's index in the Stack, if the thread is woven */
} PythonFrame;

typedef struct {
  char *type;                  /* NULL if there is no exception */
  uint64_t value;              /* before 3.12 it may still be the constructor's argument */
  const PythonSite *raised_at; /* NULL until it has left the native code that raised it */
} PythonException;

typedef enum { GIL_NOT_WANTED, GIL_AWAITED, GIL_HELD } GilRole;

struct PythonThread {
  const Stack *stack;
  uint64_t state, interpreter; /* of its innermost frame */
  GArray *frames;              /* PythonFrame, innermost first */
  Absence end;                 /* why there are no more, or PRESENT */
  bool is_woven;               /* it has frames, and each was found on the native stack */
  GilRole gil;
  PythonException raising, handling;
};

typedef enum {
  PYTHON_RUNNING,
  PYTHON_NOT_RUNNING, /* not yet initialized, or already finalized */
  PYTHON_UNKNOWN_VERSION,
  PYTHON_UNREADABLE,
} PythonState;

typedef struct {
  const Module *module;
  char *version; /* "3.11.2", or as much as is known */
  PythonState state;
  Absence absence; /* why threads may be missing */
  bool is_gil_disabled;
  bool is_gil_known;
  GArray *gil_holders; /* int32_t tids; interpreters may each have a GIL */
} PythonRuntime;

/* These fill in the Language, whose state is a Python and whose records are PythonFrames. */
void *python_open(const Process *process, const GPtrArray *stacks);
void python_close(void *state);
void python_add_frames(const Runtime *runtime, GArray *threads);
GArray *python_locals(void *python, const void *record, const FormatOptions *options);
const ObjectModel *python_objects(void *state, Inspector *inspector);
char *python_thread_name(void *state, const Stack *stack);
void python_add_globals(void *state, GArray *globals);
void python_explain_waits(void *state, const GPtrArray *stacks, Wait *waits);
void python_add_sections(void *state, const SectionRequest *request, GPtrArray *sections);

/* The span borrows the site's file name. */
bool python_find_source(const Python *python, const PythonSite *site, SourceTree *sources,
                        SourceSpan *span);

/* One capped line, which the caller frees; NULL if the exception has no message. `options` apply
 * to arguments other than the message itself. */
char *python_exception_message(const Python *python, const PythonException *exception,
                               const FormatOptions *options);
