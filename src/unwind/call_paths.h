#pragma once

#include "coreinspect/arch/instruction.h"
#include "coreinspect/image/process.h"

typedef enum { REACH_IMPOSSIBLE, REACH_POSSIBLE, REACH_PROVEN } Reach;

/* Whether the call before `return_address` leads into `function`: at once, or through stubs and
 * tail calls. */
Reach call_reaches(const Process *process, Decoder *decoder, uint64_t return_address,
                   Range function);
