/* How the code of a scope was compiled. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

typedef struct {
  const char *producer; /* the compiler's own description; "" if it gave none */
  bool has_only_lines;  /* as from -g1: its functions may have variables that are not listed */
} Compilation;

Compilation scope_compilation(Scope *scope);

/* What the source says of the scope's function. */
bool scope_is_declared_noreturn(Scope *scope);
unsigned scope_declared_line(Scope *scope); /* 0 if unknown */
