/* Which Python line a crash is charged to. */
#pragma once

#include "coreinspect/diagnose/cause.h"

/* The innermost frame of the user's own scripts; failing that of an installed package, or of the
 * standard library. NULL if the thread has no Python frames. */
const PythonSite *python_blame(const Facts *facts, const Stack *stack);

/* Appends the Python lines that belong in the signature to `names`, which then owns them. */
void python_add_signature_names(const Facts *facts, const Cause *cause, GPtrArray *names);
