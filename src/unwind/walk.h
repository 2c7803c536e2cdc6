#pragma once

#include "coreinspect/unwind/stack.h"

/* Appends the frames of `stack->thread` and sets the reason for the end. */
void stack_walk(Stack *stack, DebugInfo *info);

/* Stores the registers for the frame that will be appended next, and returns their index. */
uint32_t stack_store_registers(Stack *stack, const Registers *registers);
