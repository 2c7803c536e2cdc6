#pragma once

#include <capstone/capstone.h>

#include "coreinspect/arch/instruction.h"

struct Decoder {
  const Arch *arch;
  csh handle;
  void (*describe)(const Decoder *decoder, const cs_insn *decoded, Instruction *instruction);
  int (*register_number)(unsigned capstone_register);
};

bool decoder_open_x86_64(Decoder *decoder);
bool decoder_open_aarch64(Decoder *decoder);
