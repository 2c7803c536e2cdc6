/* Which threads only wait, and have no part in what went wrong. */
#pragma once

#include "state.h"

/* One for each of the facts' threads. The caller frees the array. */
bool *find_idle_threads(Analysis *analysis);

/* True for a thread that is in a compiled language's scheduler, and runs nothing of the program. */
bool is_in_scheduler(const Analysis *analysis, const Stack *stack);
