/* What a function was called with, where no debug info says so. */
#pragma once

#include "coreinspect/code/trace.h"

/* The word that the call at `step` passes in the integer argument with this index. */
bool trace_argument(const Trace *trace, int step, unsigned index, uint64_t *value);

/* The same for the call that made a frame. False unless that is known to lead straight to the
 * frame's function, and every way to it agrees. */
bool frame_find_argument(CodeReader *code, const Stack *stack, const Frame *frame, uint64_t index,
                         uint64_t *value);

/* A function may begin by moving an argument, of `size` bytes, to a register that it then leaves
 * alone. */
bool frame_find_kept_argument(CodeReader *code, const Stack *stack, const Frame *frame,
                              unsigned index, unsigned size, uint64_t *value);
