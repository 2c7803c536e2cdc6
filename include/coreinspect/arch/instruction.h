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
  INSTRUCTION_LOAD,   /* `destination` = what is at memory[0], without a sign */
  INSTRUCTION_OFFSET, /* `destination` = `source` + `constant`; the source may be none */
  INSTRUCTION_SUM,    /* `destination` = `source` + something that is no constant */
  INSTRUCTION_TEST,   /* compares `source` or memory[0] with `constant` */
  INSTRUCTION_PADDING,
} InstructionKind;

/* When a branch is taken: by whether its own `source` is zero, or else by the INSTRUCTION_TEST
 * before it. */
typedef enum { WHEN_OTHER, WHEN_EQUAL, WHEN_UNEQUAL } BranchCondition;

typedef struct {
  int base, index; /* registers */
  uint64_t scale, displacement;
  int index_bits; /* 32 or -32 if only the low half of the index counts, unsigned or signed */
  unsigned size;
  bool is_write, is_thread_relative;
  bool is_narrow; /* its address has 32 bits */
  bool is_opaque; /* its address cannot be computed from the general registers */
} MemoryOperand;

typedef struct Instruction {
  uint64_t address;
  unsigned length;
  InstructionKind kind;
  MemoryOperand memory[2];
  unsigned memory_count;
  bool may_access_more; /* than those operands say */
  bool may_return;      /* on a condition; it is an INSTRUCTION_OTHER */
  bool is_basic;        /* every CPU of its family runs it, and it cannot trap on a number */
  int destination;
  int source; /* also the register that a call goes through, or a division is by */
  int addend; /* the other part of a sum, if that is a whole register */
  unsigned source_size, destination_size;
  BranchCondition condition;
  uint64_t constant;
  int64_t stack_change;   /* by a push, a pop or a constant */
  int stack_register;     /* that is pushed or popped */
  uint64_t transferred;   /* the registers that go to or come from the words at memory[0] */
  uint64_t branch_target; /* of a direct jump, conditional or not */
  uint64_t call_target;   /* of a direct call */
  uint64_t written;       /* one bit for each register */
} Instruction;

typedef struct Decoder Decoder;

/* NULL if the library for this CPU is not to be had; decoding with that gives nothing. */
Decoder *decoder_create(const Arch *arch);

/* Which of two instruction sets the code at an address is in. */
typedef enum { MODE_UNKNOWN, MODE_FIRST, MODE_SECOND } CodeMode;
typedef CodeMode (*ModeFinder)(const void *data, uint64_t address);
void decoder_find_modes_with(Decoder *decoder, ModeFinder find, const void *data);

void decoder_destroy(Decoder *decoder);
bool decoder_decode(Decoder *decoder, MemoryReader memory, uint64_t address,
                    Instruction *instruction);
/* The assembly text of an instruction that was decoded. The caller frees it. */
char *decoder_spell(Decoder *decoder, MemoryReader memory, uint64_t address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_destroy)

/* What a function of one argument returns, found by following its instructions. False if it does
 * more than read memory and choose. Nothing is run on this machine's CPU. */
bool emulate_call(const Arch *arch, MemoryReader memory, uint64_t thread_pointer, uint64_t function,
                  uint64_t argument, uint64_t *result);

bool memory_operand_address(const MemoryOperand *operand, const Registers *registers,
                            uint64_t thread_pointer, uint64_t *address);

/* False only if it is sure that, with these registers, the instruction leaves `address` alone. */
bool instruction_may_access(const Instruction *instruction, const Registers *registers,
                            uint64_t thread_pointer, uint64_t address);
