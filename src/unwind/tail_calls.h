#pragma once

#include "coreinspect/unwind/stack.h"

/* Adds the frames of functions that ended in a jump, where call-site records prove them. */
void stacks_add_tail_calls(GPtrArray *stacks, DebugInfo *info);
