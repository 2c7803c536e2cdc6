/* What one instruction does, as far as explaining a fault needs. */
#pragma once

#include "coreinspect/arch/arch.h"

enum { NO_REGISTER = -1 };

typedef enum {
  INSTRUCTION_OTHER,
  INSTRUCTION_CALL,
  INSTRUCTION_JUMP,
  INSTRUCTION_RETURN,
  INSTRUCTION_POP_FRAME, /* restores the stack from the frame pointer, or pops from it */
  INSTRUCTION_DIVIDE,
  INSTRUCTION_TRAP,   /* one that exists to stop the program */
  INSTRUCTION_LOAD,   /* `destination` = the word at memory[0] */
  INSTRUCTION_OFFSET, /* `destination` = `source` + `constant`; the source may be none */
} InstructionKind;

typedef struct {
  int base, index; /* registers */
  uint64_t scale, displacement;
  int index_bits; /* 32 or -32 if only the low half of the index counts, unsigned or signed */
  unsigned size;
  bool is_write, is_thread_relative;
  bool is_opaque; /* its address cannot be computed from the general registers */
} MemoryOperand;

typedef struct Instruction {
  uint64_t address;
  unsigned length;
  char text[96];
  InstructionKind kind;
  MemoryOperand memory[2];
  unsigned memory_count;
  int destination;
  int source; /* also the register that a call goes through, or a division is by */
  unsigned source_size;
  uint64_t constant;
  int64_t stack_change;   /* by a push, a pop or a constant */
  int stack_register;     /* that is pushed or popped */
  uint64_t branch_target; /* of a direct jump, conditional or not */
  uint64_t written;       /* one bit for each register */
} Instruction;

typedef struct Decoder Decoder;

bool decoder_is_built_in(void);

/* NULL in a build without Capstone; decoding with that gives nothing. */
Decoder *decoder_create(const Arch *arch);
void decoder_destroy(Decoder *decoder);
bool decoder_decode(Decoder *decoder, MemoryReader memory, uint64_t address,
                    Instruction *instruction);

bool memory_operand_address(const MemoryOperand *operand, const Registers *registers,
                            uint64_t thread_pointer, uint64_t *address);
