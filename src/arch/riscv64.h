#pragma once

#include "decoder.h"

/* As in the kernel's records, the pc has the place of the register that is always zero. */
enum { PC, RA, SP, TP = 4, T0, S0 = 8, A0 = 10, A7 = 17, COUNT = 32 };
enum { WORD_SIZE = 8, ECALL = 0x73 };

extern const char *const riscv64_register_names[COUNT];

extern const InstructionSet instructions_riscv64;
