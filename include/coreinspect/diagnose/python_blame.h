/* Which Python line a crash is charged to. */
#pragma once

#include "coreinspect/diagnose/cause.h"

/* The innermost frame of the user's own scripts; failing that of an installed package, or of the
 * standard library. NULL if the thread has no Python frames. */
const PythonSite *python_blame(const Facts *facts, const Stack *stack);

/* True from where the Python stack says more than the native one. The interpreter's own frames
 * change as it specializes the code, and would split the cores of one bug. */
bool python_takes_over(const Facts *facts, Position position);

/* These append to the names of a signature. The first gives false, and appends nothing, unless it
 * was Python code that overflowed the stack. */
bool python_name_recursion(const Facts *facts, const Cause *cause, GPtrArray *names);
void python_name_callers(const Facts *facts, const Cause *cause, GPtrArray *names);
