/* For a CPU with a link register and no frame records: finds a function's caller by following its
 * instructions, and what they do to the stack and the registers. */
#pragma once

#include "walk.h"

/* `function` is where the function starts, or 0. */
bool step_by_link_paths(const Process *process, Unwinder *unwinder, const Frame *frame,
                        uint64_t function, const Registers *callee, Registers *caller);
