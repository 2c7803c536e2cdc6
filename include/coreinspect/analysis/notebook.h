/* What one expression leaves for the next: the values so far, and the user's own $names. */
#pragma once

#include "coreinspect/expr/expr.h"

typedef struct {
  GArray *history;        /* Value */
  GPtrArray *variables;   /* Binding, the newest last */
  GPtrArray *expressions; /* Expr, whose literals the values may point into */
  FormatOptions format;
} Notebook;

Notebook notebook_create(void);
void notebook_clear(Notebook *notebook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Notebook, notebook_clear)

/* `name` lacks its $. */
void notebook_set(Notebook *notebook, const char *name, Value value);
/* Its names, in front of `outer`. */
const Binding *notebook_bindings(Notebook *notebook, const Binding *outer);
