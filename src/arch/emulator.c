#include "decoder.h"

enum { MOST_STEPS = 400 };

/* No process has memory at either, so a use of what the caller left in a register fails. */
static uint64_t stack_start(const Arch *arch) {
  return arch->platform.word_size == sizeof(uint32_t) ? 0xffffe000 : UINT64_C(0x5555000000000000);
}

static uint64_t not_given(const Arch *arch) {
  return arch->platform.word_size == sizeof(uint32_t) ? 0xfffff000 : UINT64_C(0x6666000000000000);
}

static uint8_t *in_stack(Emulator *emulator, uint64_t address, unsigned size) {
  uint64_t offset = address - stack_start(emulator->arch);
  return offset <= sizeof emulator->stack - size ? emulator->stack + offset : NULL;
}

uint64_t emulator_address(Emulator *emulator, const MemoryOperand *operand) {
  Registers registers = {.known = UINT64_MAX};
  memcpy(registers.value, emulator->registers, sizeof registers.value);
  uint64_t address = 0;
  emulator->has_failed |=
      !memory_operand_address(operand, &registers, emulator->thread_pointer, &address);
  return address;
}

uint64_t emulator_load(Emulator *emulator, uint64_t address, unsigned size) {
  uint64_t value = 0;
  MemoryReader memory = emulator->memory;
  const uint8_t *own = in_stack(emulator, address, size);
  if (size > sizeof value || (!own && memory_read_uint(memory, address, size, &value)))
    emulator->has_failed = true;
  if (own) value = bytes_number((Bytes){own, size, memory.platform});
  return emulator->has_failed ? 0 : value;
}

void emulator_store(Emulator *emulator, uint64_t address, unsigned size, uint64_t value) {
  uint8_t *own = size <= sizeof value ? in_stack(emulator, address, size) : NULL;
  if (!own) emulator->has_failed = true;
  if (own) number_store(value, emulator->memory.platform, own, size);
}

void emulator_compare(Emulator *emulator, uint64_t left, uint64_t right, unsigned size) {
  unsigned bits = 8 * size;
  emulator->zero = !low_bytes(left - right, size);
  emulator->negative = sign_extend(left - right, bits) < 0;
  emulator->overflow = emulator->negative != (sign_extend(left, bits) < sign_extend(right, bits));
  emulator->below = low_bytes(left, size) < low_bytes(right, size);
}

bool emulator_meets(const Emulator *emulator, Condition condition) {
  bool is_less = emulator->negative != emulator->overflow;
  switch (condition) {
    case IF_EQUAL: return emulator->zero;
    case IF_NOT_BELOW: return !emulator->below;
    case IF_NEGATIVE: return emulator->negative;
    case IF_OVERFLOW: return emulator->overflow;
    case IF_ABOVE: return !emulator->below && !emulator->zero;
    case IF_NOT_LESS: return !is_less;
    case IF_GREATER: return !is_less && !emulator->zero;
    default: return true;
  }
}

static void transfer(Emulator *emulator, const Instruction *instruction) {
  unsigned size = emulator->arch->platform.word_size;
  uint64_t address = emulator_address(emulator, instruction->memory);
  uint64_t sp = emulator->registers[emulator->arch->sp];
  for (uint64_t left = instruction->transferred; left; left &= left - 1, address += size) {
    uint64_t *value = &emulator->registers[__builtin_ctzll(left)];
    if (instruction->memory->is_write)
      emulator_store(emulator, address, size, *value);
    else
      *value = emulator_load(emulator, address, size);
  }
  if (instruction->stack_change)
    emulator->registers[emulator->arch->sp] = sp + instruction->stack_change;
}

/* Runs what the decoder says, where that is all that the instruction does. */
static bool run_described(Emulator *emulator, const Instruction *instruction) {
  const Arch *arch = emulator->arch;
  uint64_t *registers = emulator->registers;
  uint64_t value = instruction->source == NO_REGISTER ? 0 : registers[instruction->source];
  uint64_t target = instruction->call_target | instruction->branch_target;
  registers[arch->pc] = instruction->address + instruction->length;
  if (instruction->transferred) {
    transfer(emulator, instruction);
    return !(instruction->written & ~instruction->transferred &
             ~(instruction->stack_change ? register_bit(arch->sp) : 0));
  }
  switch (instruction->kind) {
    case INSTRUCTION_PADDING: return true;
    case INSTRUCTION_CALL: registers[arch->link] = registers[arch->pc]; G_GNUC_FALLTHROUGH;
    case INSTRUCTION_JUMP:
    case INSTRUCTION_RETURN:
      registers[arch->pc] = target ? target : value;
      return target || instruction->source != NO_REGISTER;
    case INSTRUCTION_LOAD:
      value = emulator_load(emulator, emulator_address(emulator, instruction->memory),
                            instruction->memory->size);
      break;
    case INSTRUCTION_SUM:
      if (instruction->addend == NO_REGISTER) return false;
      value += registers[instruction->addend];
      break;
    case INSTRUCTION_OFFSET: value += instruction->constant; break;
    default: return false;
  }
  registers[instruction->destination] = low_bytes(value, instruction->destination_size);
  return instruction->written == register_bit(instruction->destination);
}

/* A function's address says which of two instruction sets it is in. */
static CodeMode mode_at_entry(const void *function, uint64_t address) {
  enum { NEAR = 64 };
  uint64_t entry = *(const uint64_t *)function;
  return address - (entry & ~1ULL) >= NEAR ? MODE_UNKNOWN : entry & 1 ? MODE_SECOND : MODE_FIRST;
}

static bool run_next(Emulator *emulator, Decoder *decoder) {
  const Arch *arch = emulator->arch;
  uint64_t pc =
      emulator->registers[arch->pc] & (arch->mode_flag ? arch->code_address_mask : UINT64_MAX);
  uint8_t buffer[LONGEST_INSTRUCTION];
  Instruction next;
  if (arch->instructions->emulate)
    return arch->instructions->emulate(emulator, fetch_code(emulator->memory, pc, buffer));
  return decoder_decode(decoder, emulator->memory, pc, &next) && run_described(emulator, &next);
}

bool emulate_call(const Arch *arch, MemoryReader memory, uint64_t thread_pointer, uint64_t function,
                  uint64_t argument, uint64_t *result) {
  enum { CALLERS_FRAME = 256 };
  Emulator emulator = {arch, memory, .thread_pointer = thread_pointer};
  g_autoptr(Decoder) decoder = arch->instructions->emulate ? NULL : decoder_create(arch);
  if (decoder) decoder_find_modes_with(decoder, mode_at_entry, &function);
  uint64_t *registers = emulator.registers;
  unsigned word = arch->platform.word_size;
  /* The return address is not given either, in a link register or on the stack; reaching it ends
   * the call. */
  for (unsigned i = 0; i < arch->register_count; i++) registers[i] = not_given(arch);
  registers[arch->sp] = stack_start(arch) + sizeof emulator.stack - CALLERS_FRAME - word;
  emulator_store(&emulator, registers[arch->sp], word, not_given(arch));
  registers[arch->pc] = function;
  if (arch->entry_register) registers[arch->entry_register] = function;
  if (arch->argument_count)
    registers[arch->arguments[0]] = argument;
  else
    emulator_store(&emulator, registers[arch->sp] + word, word, argument);
  for (unsigned step = 0; registers[arch->pc] != not_given(arch); step++)
    if (step == MOST_STEPS || !run_next(&emulator, decoder) || emulator.has_failed) return false;
  *result = registers[arch->result];
  return true;
}
