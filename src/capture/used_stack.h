#pragma once

#include "coreinspect/image/core.h"

/* From `sp` to the top of the thread's own stack. On any other, as a signal handler or a coroutine
 * has, nothing marks the top, and the range has a fixed size. */
Range used_stack(const Core *core, const Thread *thread, uint64_t sp);
