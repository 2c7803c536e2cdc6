#pragma once

#include <Zydis/Zydis.h>

#include "decoder.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, COUNT };
enum { WORD_SIZE = 8 };

extern const InstructionSet instructions_x86_64;
bool emulate_x86_64(Emulator *emulator, Bytes code);

typedef struct {
  ZydisDecodedInstruction head;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* the result first, hidden ones last */
} X86Instruction;

bool x86_decode(Bytes code, X86Instruction *decoded);

/* The general register of which this is the whole or a part, or NO_REGISTER. */
int x86_register_number(ZydisRegister name);

/* `end` is the address of the next instruction. */
MemoryOperand x86_memory_operand(const ZydisDecodedOperand *operand, uint64_t end);
