#pragma once

#include "coreinspect/image/core.h"

/* From `sp` to the top of the thread's own stack. On any other, as a signal handler or a coroutine
 * has, nothing marks the top, and the range has a fixed size. */
Range used_stack(const Core *core, const Thread *thread, uint64_t sp);

/* For a thread that is on another stack: what it has used of its own, as far as the words of
 * `other` point there. A signal frame does, even where no unwinder can find it. May be empty. */
Range interrupted_stack(const Core *core, const Thread *thread, Range other);
