/* What CPython was doing in each thread, read from its own structures without debug info. */
#pragma once

#include "coreinspect/runtime/section.h"
#include "coreinspect/value/format.h"

#define PYTHON_KNOWN_VERSIONS "3.9 to 3.14"

/* In all threads together. */
enum { PYTHON_MAX_FRAMES = 4 << 20 };

typedef struct Python Python;
typedef struct PythonCode PythonCode;

/* Columns are byte offsets from 0, the end excluded. Unknown lines are 0, unknown columns -1. */
typedef struct {
  int32_t line, end_line, column, end_column;
} PythonSpan;

/* One place in the source of one function. Frames that stand there share it. */
typedef struct {
  const char *function; /* qualified from 3.11 on */
  const char *file;
  int32_t first_line; /* of the function, or of its first decorator */
  PythonSpan span;
  const PythonCode *code;
} PythonSite;

/* "forward (net.py:12)"; the caller frees it. */
char *python_site_text(const PythonSite *site);

/* A PythonSpan for each instruction of the function that the site is in. */
GArray *python_function_spans(const Python *python, const PythonSite *site);

typedef struct {
  const PythonSite *site;
  uint64_t address;
  uint64_t anchor; /* an address in the native frame that runs it, or 0 */
  guint native;    /* that frame's index in the Stack, if the thread is woven */
} PythonFrame;

typedef struct {
  char *type;                  /* NULL if there is no exception */
  uint64_t value;              /* before 3.12 it may still be the constructor's argument */
  const PythonSite *raised_at; /* NULL until it has left the native code that raised it */
} PythonException;

typedef enum { GIL_NOT_WANTED, GIL_AWAITED, GIL_HELD } GilRole;

typedef struct {
  const Stack *stack;
  GArray *frames; /* PythonFrame, innermost first */
  Absence end;    /* why there are no more, or PRESENT */
  bool is_woven;  /* it has frames, and each was found on the native stack */
  GilRole gil;
  PythonException raising, handling;
} PythonThread;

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

/* NULL if the process has no interpreter. `stacks` must outlive the result. */
Python *python_open(const Process *process, const GPtrArray *stacks);
void python_close(Python *python);

const PythonRuntime *python_runtime(const Python *python);

/* NULL if `python` is, or if the interpreter does not know the thread. */
const PythonThread *python_thread(const Python *python, const Stack *stack);

/* Of the Python frames alone. NULL counts as a thread without any. */
guint python_stack_hash(const PythonThread *thread);
bool python_stacks_equal(const PythonThread *a, const PythonThread *b);

/* True for a native frame that belongs to the interpreter and not to a program that embeds it. */
bool python_owns_frame(const Python *python, const Frame *frame);

typedef struct {
  bool is_python;
  guint index; /* into the frames of the PythonThread, or of its Stack */
} WovenFrame;

/* Both stacks of a woven thread as one, innermost first. */
GArray *python_weave(const Python *python, const PythonThread *thread, bool keeps_interpreter);

typedef struct {
  char *name;
  char *type, *value; /* NULL with an absence */
  Absence absence;
} PythonLocal;

/* PythonLocal, for each argument, local and captured variable that is bound. */
GArray *python_locals(const Python *python, const PythonFrame *frame, const FormatOptions *options);

/* One capped line, which the caller frees; NULL if the exception has no message. `options` apply
 * to arguments other than the message itself. */
char *python_exception_message(const Python *python, const PythonException *exception,
                               const FormatOptions *options);
