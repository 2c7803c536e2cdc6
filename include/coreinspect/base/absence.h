/* Why something could not be read. Every layer passes the reason on in place of a guess. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
  PRESENT = 0,
  ABSENT_OPTIMIZED_OUT,
  ABSENT_NOT_SAVED, /* in a register that a callee was free to overwrite */
  ABSENT_NOT_DUMPED,
  ABSENT_TRUNCATED,
  ABSENT_LEFT_OUT, /* of a shrunk core */
  ABSENT_UNMAPPED,
  ABSENT_NULL_POINTER,
  ABSENT_NO_DEBUG_INFO,
  ABSENT_FILE_MISSING,
  ABSENT_WRONG_BUILD,
  ABSENT_NOT_ALLOCATED, /* a thread-local that this thread never used */
  ABSENT_NOT_INITIALIZED,
  ABSENT_EMPTY,
  ABSENT_CORRUPT,
  ABSENT_NOT_RECOGNISED, /* memory does not fit the layout that a profile declares */
  ABSENT_OVER_BUDGET,
  ABSENT_UNSUPPORTED,
  ABSENT_INVALID, /* the question was wrong: no such name, member or operation */
} Absence;

/* True if the process had that memory, and the core lacks it. */
static inline bool absence_is_of_core(Absence absence) {
  return absence == ABSENT_NOT_DUMPED || absence == ABSENT_TRUNCATED || absence == ABSENT_LEFT_OUT;
}

/* The stable name used in reports, such as "optimized-out". */
const char *absence_code(Absence absence);

/* A code as people read it: "<optimized out>". The caller frees it. */
char *absence_text(const char *code);

/* Appends that text, unless there is no absence. Returns `out`. */
GString *absence_append(GString *out, Absence absence);
