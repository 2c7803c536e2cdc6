/* Finds a return address by following the code and counting what it does to the stack pointer:
 * from the function's entry to the pc, or from the pc to a return. This is the way out of code with
 * neither CFI nor a frame pointer, such as musl. It needs the instruction decoder. */
#pragma once

#include "coreinspect/arch/instruction.h"
#include "coreinspect/image/process.h"

/* `function` may be 0. */
bool step_by_code_paths(const Process *process, Decoder *decoder, uint64_t function,
                        const Registers *callee, Registers *caller);
