/* The ways that a function can have come to an instruction, and what its registers held. */
#pragma once

#include "coreinspect/code/routine.h"

enum { TRACE_LENGTH = 96 };

typedef struct {
  const Process *process;
  uint64_t thread_pointer;
  Registers registers;                    /* those that are known at the first step */
  const Instruction *steps[TRACE_LENGTH]; /* the instruction itself, and then backwards */
  int count;
  int run; /* so many steps come after the last branch that chose this way */
} Trace;

/* Trace, for each way that the registers and memory do not rule out. Empty if there are too many.
 * The caller frees the array. */
GArray *traces_to(CodeReader *code, const Routine *routine, const Instruction *goal,
                  const Registers *registers, uint64_t thread_pointer);

/* The nearest step before `step` that writes the register, or -1. */
int trace_last_writer(const Trace *trace, int number, int step);

/* The step that made the register's value, past those that only moved it on; or -1. */
int trace_find_maker(const Trace *trace, int number);

/* What a register held, and where an operand pointed, just before that step. Memory is taken to be
 * as it is now. */
bool trace_value(const Trace *trace, int number, int step, uint64_t *value);
bool trace_address(const Trace *trace, const MemoryOperand *operand, int step, uint64_t *address);
