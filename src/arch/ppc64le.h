#pragma once

#include "decoder.h"

enum { R0, SP, TOC, R3, R12 = 12, R13, PC = 32, LR, CTR, COUNT };
enum { WORD_SIZE = 8, INSTRUCTION_SIZE = 4 };

extern const InstructionSet instructions_ppc64le;
