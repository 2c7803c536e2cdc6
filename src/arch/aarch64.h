#pragma once

#include "decoder.h"

enum { WORD_SIZE = 8, INSTRUCTION_SIZE = 4 };

extern const InstructionSet instructions_aarch64;
bool emulate_aarch64(Emulator *emulator, Bytes code);
