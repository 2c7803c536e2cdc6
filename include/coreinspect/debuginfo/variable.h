/* Arguments, locals and globals: their names, types and locations. */
#pragma once

#include "coreinspect/debuginfo/location.h"
#include "coreinspect/debuginfo/type.h"

typedef enum { VARIABLES_ARGUMENTS, VARIABLES_LOCALS, VARIABLES_ALL } VariableSet;

/* Arguments in their order, then locals from the innermost block outwards, then NULL. `scope` may
 * be NULL. */
const Variable *const *scope_variables(Scope *scope, VariableSet set);

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare. */
#define FOR_EACH_VARIABLE(item, scope, set)                                     \
  for (const Variable *item, *const *item##_slot = scope_variables(scope, set); \
       (item = *item##_slot); item##_slot++)
/* NOLINTEND(bugprone-macro-parentheses) */

const char *variable_name(const Variable *variable);

/* True if its type and location are those of a pointer to it, as when Go moves it to the heap. */
bool variable_is_indirect(const Variable *variable);

/* The declared type; `context` gives the length of a variable-length array. */
Type *variable_type(const Variable *variable, const FrameContext *context);

/* The register that holds all of the variable, or -1. */
int variable_register(const Variable *variable);

void variable_locate(const Variable *variable, const FrameContext *context, Location *location);

/* Unoptimized code gives a variable one place for all of its block, set or not. This is true if
 * the frame, at `line`, has not yet reached the local's declaration or stored the argument. */
bool variable_is_unset(const Variable *variable, Scope *scope, unsigned line);
