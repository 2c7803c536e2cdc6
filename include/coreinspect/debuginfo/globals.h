/* Every variable of a module that outlives a call, for questions that go by type, not by name. */
#pragma once

#include "coreinspect/debuginfo/variable.h"

typedef struct {
  void *data;
  bool (*wants_type)(void *data, Type *type);
  void (*visit)(void *data, const char *qualified_name, const Variable *variable);
} GlobalsVisitor;

/* Visits globals, file statics, static members and the statics of functions. It looks at no more
 * than `*entries_left` DWARF entries, and gives ABSENT_OVER_BUDGET if there are more. */
Absence debug_info_list_globals(DebugInfo *info, const Module *module, GlobalsVisitor visitor,
                                uint64_t *entries_left);
