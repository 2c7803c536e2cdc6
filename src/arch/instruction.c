#include "decoder.h"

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
  if (operand->is_narrow) *address = (uint32_t)*address;
  return !operand->is_opaque;
}

bool instruction_may_access(const Instruction *instruction, const Registers *registers,
                            uint64_t thread_pointer, uint64_t address) {
  /* The kernel reports an address without the tag in its top byte. */
  const uint64_t untagged = UINT64_MAX >> 8;
  for (unsigned i = 0; i < instruction->memory_count; i++) {
    const MemoryOperand *operand = &instruction->memory[i];
    uint64_t start = 0;
    if (!memory_operand_address(operand, registers, thread_pointer, &start) ||
        ((address - start) & untagged) < MAX(operand->size, 1))
      return true;
  }
  return instruction->may_access_more;
}

struct Decoder {
  const Arch *arch;
  void *state;
  ModeFinder find_mode;
  const void *mode_data;
};

Decoder *decoder_create(const Arch *arch) {
  void *(*open)(void) = arch->instructions->open;
  Decoder decoder = {arch, .state = open ? open() : NULL};
  return decoder.state || !open ? g_memdup2(&decoder, sizeof decoder) : NULL;
}

void decoder_find_modes_with(Decoder *decoder, ModeFinder find, const void *data) {
  decoder->find_mode = find;
  decoder->mode_data = data;
}

void decoder_destroy(Decoder *decoder) {
  if (decoder && decoder->state) decoder->arch->instructions->close(decoder->state);
  g_free(decoder);
}

Bytes fetch_code(MemoryReader memory, uint64_t address, uint8_t buffer[LONGEST_INSTRUCTION]) {
  size_t size = LONGEST_INSTRUCTION;
  while (size && memory_read(memory, address, buffer, size)) size--;
  return (Bytes){buffer, size, memory.platform};
}

static Code code_at(const Decoder *decoder, MemoryReader memory, uint64_t address,
                    uint8_t buffer[LONGEST_INSTRUCTION]) {
  return (Code){
      fetch_code(memory, address, buffer), address, memory,
      decoder->find_mode ? decoder->find_mode(decoder->mode_data, address) : MODE_UNKNOWN};
}

bool decoder_decode(Decoder *decoder, MemoryReader memory, uint64_t address,
                    Instruction *instruction) {
  uint8_t buffer[LONGEST_INSTRUCTION];
  *instruction = (Instruction){address, .destination = NO_REGISTER, .source = NO_REGISTER,
                               .addend = NO_REGISTER, .stack_register = NO_REGISTER};
  if (!decoder) return false;
  Code code = code_at(decoder, memory, address, buffer);
  if (!decoder->arch->instructions->decode(decoder->state, &code, instruction)) return false;
  if (instruction->kind == INSTRUCTION_CALL)
    instruction->written |= ~decoder->arch->callee_saved & ~register_bit(decoder->arch->sp);
  return true;
}

char *decoder_spell(Decoder *decoder, MemoryReader memory, uint64_t address) {
  uint8_t buffer[LONGEST_INSTRUCTION];
  Code code = code_at(decoder, memory, address, buffer);
  return decoder->arch->instructions->spell(decoder->state, &code);
}
