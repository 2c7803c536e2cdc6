#pragma once

#include "coreinspect/arch/instruction.h"
#include "coreinspect/unwind/stack.h"

typedef struct {
  DebugInfo *info;
  Decoder *decoder;  /* opened on first use */
  GHashTable *paths; /* through code that has no CFI, by the site that they lead to */
} Unwinder;

/* NULL if there is none to be had. */
Decoder *unwinder_decoder(Unwinder *unwinder);
void unwinder_clear(Unwinder *unwinder);

/* The frames of the thread with this index, not yet described or numbered. */
Stack *stack_walk_thread(Unwinder *unwinder, guint thread, guint limit);
Stack *stack_create(DebugInfo *info, const Thread *thread);
void stack_number_frames(Stack *stack);

/* Appends frames until the stack has `limit`, and sets the reason for the end. */
void stack_walk_from(Stack *stack, Unwinder *unwinder, const Registers *registers, FoundBy found_by,
                     guint limit);

/* Appends plausible frames to a stack that ended early. */
void stack_scan(Stack *stack, Unwinder *unwinder);

/* Stores the registers for the frame that will be appended next, and returns their index. */
uint32_t stack_store_registers(Stack *stack, const Registers *registers);
