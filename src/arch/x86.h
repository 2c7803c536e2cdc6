/* What x86-64 and i386 share. */
#pragma once

#include <Zydis/Zydis.h>

#include "decoder.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

extern const InstructionSet instructions_x86;
bool emulate_x86(Emulator *emulator, Bytes code);

typedef struct {
  ZydisDecodedInstruction head;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* the result first, hidden ones last */
  bool is_narrow;                                        /* it is of i386 */
} X86Instruction;

bool x86_decode(Bytes code, X86Instruction *decoded);

/* The general register of which this is the whole or a part, or NO_REGISTER. */
int x86_register_number(bool is_narrow, ZydisRegister name);

/* `end` is the address of the next instruction. */
MemoryOperand x86_memory_operand(bool is_narrow, const ZydisDecodedOperand *operand, uint64_t end);

CallKind x86_call_before(MemoryReader memory, uint64_t return_address, uint64_t *target);
bool x86_find_branch(Bytes code, uint64_t address, Range targets, size_t *at);
FrameState x86_frame_state(MemoryReader memory, uint64_t function, uint64_t pc, bool interrupted);
/* From an exception's number, and the address that only a page fault sets. */
Trap x86_trap(uint64_t number, uint64_t address);
