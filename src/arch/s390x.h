#pragma once

#include "decoder.h"

enum { R1 = 1, R2, R11 = 11, R14 = 14, SP, FIRST_FLOAT, PC = 32, COUNT };
enum { WORD_SIZE = 8, SVC = 0x0a };

extern const InstructionSet instructions_s390x;
