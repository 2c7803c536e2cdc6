/* How the code of a scope was compiled. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

typedef struct {
  const char *producer; /* the compiler's own description; "" if it gave none */
  bool has_only_lines;  /* as from -g1: its functions may have variables that are not listed */
} Compilation;

Compilation scope_compilation(Scope *scope);

/* Where the source spells the name of a scope's function. The line is 0 if that is not known, or
 * if the compiler made the name up. */
typedef struct {
  const char *name, *file;
  unsigned line;
} Definition;

Definition scope_definition(Scope *scope);
