/* Reads one call out of C, C++ or Fortran source: its statement, its arguments, and where its
 * result goes. This is no compiler: what it does not recognise, it leaves unnamed. */
#pragma once

#include <glib.h>

#include "coreinspect/base/cursor.h"

typedef enum { LANGUAGE_C, LANGUAGE_FREE_FORTRAN, LANGUAGE_FIXED_FORTRAN } Language;

/* By the ending of the file's name; C stands for C++ too, and for NULL. */
Language language_of(const char *path);

typedef struct {
  char *text;           /* on one line, without comments */
  char *target;         /* the left side that the call's result is assigned to, or NULL */
  GPtrArray *arguments; /* as text */
  bool is_returned;
  bool is_subroutine_call; /* Fortran's "call" */
  bool is_type_bound;      /* as in "call grid%make(n)", which passes `grid` first */
  bool names_callee;       /* false if the call goes by a macro, a pointer or another name */
} Statement;

void statement_destroy(Statement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statement, statement_destroy)

/* The call that debug info places at `line` and `column` (from 1, or 0 if unknown), or NULL.
 * `callee` is the unqualified function that it led to; NULL stands for OpenCL's clCreate ones. */
Statement *statement_find(Bytes source, Language language, unsigned line, unsigned column,
                          const char *callee);
