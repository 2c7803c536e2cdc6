/* A CPU that runs a function on the dead process's memory, and can write only to its own stack. */
#pragma once

#include "coreinspect/arch/instruction.h"

/* In the order of Arm's encoding; the low bit of a condition code negates these. */
typedef enum {
  IF_EQUAL,
  IF_NOT_BELOW,
  IF_NEGATIVE,
  IF_OVERFLOW,
  IF_ABOVE,
  IF_NOT_LESS,
  IF_GREATER,
  ALWAYS,
} Condition;

typedef struct {
  const Arch *arch;
  MemoryReader memory;
  uint64_t registers[ARCH_MAX_REGISTERS];
  uint64_t thread_pointer;
  bool zero, negative, overflow, below; /* the flags */
  bool has_failed;                      /* to read or write */
  uint8_t stack[2048];
} Emulator;

uint64_t emulator_load(Emulator *emulator, uint64_t address, unsigned size);
void emulator_store(Emulator *emulator, uint64_t address, unsigned size, uint64_t value);

uint64_t emulator_address(Emulator *emulator, const MemoryOperand *operand);

/* Sets the flags as a subtraction does. Comparing with 0 sets them as a logical operation does. */
void emulator_compare(Emulator *emulator, uint64_t left, uint64_t right, unsigned size);
bool emulator_meets(const Emulator *emulator, Condition condition);
