/* Steps out of code that no CFI describes. Each way demands evidence, because a wrong caller or a
 * skipped one is worse than a stack that says it stops here. */
#pragma once

#include "walk.h"

/* Sets the caller's registers and how it was found, and the frame's CFA. */
bool step_without_cfi(const Process *process, Unwinder *unwinder, Frame *frame,
                      const Registers *registers, Registers *caller, FoundBy *found_by);

/* The part of that which reads the function's instructions, for a CPU that has no frame records. */
bool step_by_code(const Process *process, Unwinder *unwinder, Frame *frame,
                  const Registers *registers, Registers *caller, FoundBy *found_by);
