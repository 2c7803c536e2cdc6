/* What each CPU supplies to decode its instructions, and to run simple ones. */
#pragma once

#include "coreinspect/arch/instruction.h"
#include "emulator.h"

enum { LONGEST_INSTRUCTION = 16 };

typedef struct InstructionSet {
  /* Returns the state that the others are given, or NULL if its library is not to be had. */
  void *(*open)(void);
  void (*close)(void *state);
  /* The instruction comes with its address, and with no register in any role. */
  bool (*decode)(void *state, Bytes code, Instruction *instruction);
  char *(*spell)(void *state, Bytes code, uint64_t address);
  /* Runs the instruction at the pc; false if the emulator does not have it. */
  bool (*emulate)(Emulator *emulator, Bytes code);
} InstructionSet;

/* As much as can be read of the longest instruction at `address`. */
Bytes fetch_code(MemoryReader memory, uint64_t address, uint8_t buffer[LONGEST_INSTRUCTION]);
