/* What each CPU supplies to decode its instructions, and to run simple ones. */
#pragma once

#include "coreinspect/arch/instruction.h"
#include "emulator.h"

enum { LONGEST_INSTRUCTION = 16 };

typedef struct {
  Bytes bytes; /* as many as can be read of the longest instruction */
  uint64_t address;
  MemoryReader memory; /* for what comes before it */
  CodeMode mode;
} Code;

/* The instruction comes with its address, and with no register in any role. */
typedef bool (*Decode)(void *state, const Code *code, Instruction *instruction);

typedef struct InstructionSet {
  /* Returns the state that the others are given, or NULL if its library is not to be had. Both are
   * NULL if decoding needs no library. */
  void *(*open)(void);
  void (*close)(void *state);
  Decode decode;
  char *(*spell)(void *state, const Code *code);
  /* Runs the instruction at the pc; false if the emulator does not have it. Without this, what
   * `decode` says is run, and a function that makes a choice cannot be followed. */
  bool (*emulate)(Emulator *emulator, Bytes code);
} InstructionSet;

Bytes fetch_code(MemoryReader memory, uint64_t address, uint8_t buffer[LONGEST_INSTRUCTION]);

/* An Arch's `call_before` and `find_branch`, for a `decode` that needs no state. Instructions have
 * a multiple of `unit` bytes. */
CallKind decode_call_before(Decode decode, unsigned unit, MemoryReader memory,
                            uint64_t return_address, uint64_t *target);
bool decode_to_branch(Decode decode, unsigned unit, Bytes code, uint64_t address, Range targets,
                      size_t *at);

static inline uint32_t field(uint64_t word, unsigned low, unsigned bits) {
  return word >> low & ((UINT64_C(1) << bits) - 1);
}

static inline int64_t signed_field(uint64_t word, unsigned low, unsigned bits) {
  return sign_extend(word >> low, bits);
}

/* These describe an instruction. Any register may be NO_REGISTER; `size` is in bytes. */
void describe_write(Instruction *instruction, int destination);
void describe_offset(Instruction *instruction, int destination, int source, uint64_t constant,
                     unsigned size);
void describe_sum(Instruction *instruction, int destination, int source, int addend, unsigned size);
void describe_test(Instruction *instruction, int source, uint64_t constant, unsigned size);
/* `target` is 0 if it is in `source`. */
void describe_branch(Instruction *instruction, InstructionKind kind, int source, uint64_t target);

typedef enum { ACCESS_STORE, ACCESS_LOAD, ACCESS_OTHER_LOAD } Access;

/* Moves the register `data`. Only ACCESS_LOAD leaves nothing in it but what it has read. */
void describe_access(Instruction *instruction, const Code *code, Access access, int data,
                     MemoryOperand place);
