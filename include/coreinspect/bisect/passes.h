/* The passes that clang says it runs when it is given -opt-bisect-limit. */
#pragma once

#include <glib.h>

typedef struct {
  unsigned file;    /* which source it ran on */
  unsigned number;  /* within that source, from 1 */
  char *name;       /* "SROAPass" */
  const char *kind; /* "module", "SCC", "function", "loop" or "other" */
  char *function;   /* demangled; several are joined by ", "; NULL for a module */
} Pass;

/* An empty array of Pass. */
GArray *passes_create(void);

/* Adds the passes that ran, from clang's standard error. Other lines go to `rest`. Either may be
 * NULL. */
void passes_parse(GArray *passes, unsigned file, const char *output, GString *rest);

/* Why clang failed at a limit, in printable words, and any way around it. The caller frees it. */
char *explain_compiler_failure(const char *output);
