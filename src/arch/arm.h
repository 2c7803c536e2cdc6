#pragma once

#include "decoder.h"

enum { R7 = 7, R9 = 9, SP = 13, LR, PC, CPSR, COUNT };
enum { WORD_SIZE = 4 };

extern const InstructionSet instructions_arm;

/* True if a Thumb instruction that starts with this has a second half. */
static inline bool thumb_is_wide(uint64_t half) { return half >= 0xe800; }
