#include "coreinspect/arch/instruction.h"

#include <elf.h>
#include <glib.h>
#include <stdio.h>

#include "config.h"

bool memory_operand_address(const MemoryOperand *operand, const Registers *registers,
                            uint64_t thread_pointer, uint64_t *address) {
  *address = operand->displacement + (operand->is_thread_relative ? thread_pointer : 0);
  const int numbers[] = {operand->base, operand->index};
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
    if (numbers[i] == NO_REGISTER) continue;
    if (!registers_has(registers, numbers[i])) return false;
    uint64_t value = registers->value[numbers[i]];
    if (i && operand->index_bits)
      value = operand->index_bits < 0 ? (uint64_t)sign_extend(value, 32) : (uint32_t)value;
    *address += value * (i ? operand->scale : 1);
  }
  return !operand->is_opaque;
}

#ifdef HAVE_CAPSTONE

#include "decoder.h"

bool decoder_is_built_in(void) { return true; }

Decoder *decoder_create(const Arch *arch) {
  g_autofree Decoder *decoder = g_new0(Decoder, 1);
  decoder->arch = arch;
  if (!(arch->machine == EM_AARCH64 ? decoder_open_aarch64 : decoder_open_x86_64)(decoder))
    return NULL;
  cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
  return g_steal_pointer(&decoder);
}

void decoder_destroy(Decoder *decoder) {
  if (decoder) cs_close(&decoder->handle);
  g_free(decoder);
}

bool decoder_decode(Decoder *decoder, MemoryReader memory, uint64_t address,
                    Instruction *instruction) {
  uint8_t code[16];
  size_t size = sizeof code;
  while (size && memory_read(memory, address, code, size)) size--;
  cs_insn *decoded = NULL;
  if (!decoder || !size || cs_disasm(decoder->handle, code, size, address, 1, &decoded) != 1)
    return false;
  *instruction = (Instruction){address, decoded->size, .destination = NO_REGISTER,
                               .source = NO_REGISTER, .stack_register = NO_REGISTER};
  g_snprintf(instruction->text, sizeof instruction->text, "%s%s%s", decoded->mnemonic,
             decoded->op_str[0] ? " " : "", decoded->op_str);
  cs_regs read;
  cs_regs written;
  uint8_t read_count = 0;
  uint8_t written_count = 0;
  cs_regs_access(decoder->handle, decoded, read, &read_count, written, &written_count);
  for (uint8_t i = 0; i < written_count; i++)
    if (decoder->register_number(written[i]) != NO_REGISTER)
      instruction->written |= register_bit(decoder->register_number(written[i]));
  decoder->describe(decoder, decoded, instruction);
  if (instruction->kind == INSTRUCTION_CALL)
    instruction->written |= ~decoder->arch->callee_saved & ~register_bit(decoder->arch->sp);
  cs_free(decoded, 1);
  return true;
}

#else

bool decoder_is_built_in(void) { return false; }
Decoder *decoder_create(const Arch *arch G_GNUC_UNUSED) { return NULL; }
void decoder_destroy(Decoder *decoder) { g_free(decoder); }

bool decoder_decode(Decoder *decoder G_GNUC_UNUSED, MemoryReader memory G_GNUC_UNUSED,
                    uint64_t address G_GNUC_UNUSED, Instruction *instruction G_GNUC_UNUSED) {
  return false;
}

#endif
