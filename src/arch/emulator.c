#include "decoder.h"

enum { MOST_STEPS = 400 };

/* No process has memory at either, so a use of what the caller left in a register fails. */
#define STACK_START UINT64_C(0x5555000000000000)
#define NOT_GIVEN UINT64_C(0x6666000000000000)

static uint8_t *in_stack(Emulator *emulator, uint64_t address, unsigned size) {
  return address - STACK_START <= sizeof emulator->stack - size
             ? emulator->stack + (address - STACK_START)
             : NULL;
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

bool emulate_call(const Arch *arch, MemoryReader memory, uint64_t thread_pointer, uint64_t function,
                  uint64_t argument, uint64_t *result) {
  Emulator emulator = {memory, .thread_pointer = thread_pointer};
  uint64_t *registers = emulator.registers;
  /* The return address is NOT_GIVEN too, in a link register or on the stack; reaching it ends the
   * call. */
  for (unsigned i = 0; i < arch->register_count; i++) registers[i] = NOT_GIVEN;
  registers[arch->sp] = STACK_START + sizeof emulator.stack - arch->platform.word_size;
  emulator_store(&emulator, registers[arch->sp], arch->platform.word_size, NOT_GIVEN);
  registers[arch->pc] = function;
  registers[arch->arguments[0]] = argument;
  for (unsigned step = 0; registers[arch->pc] != NOT_GIVEN; step++) {
    uint8_t buffer[LONGEST_INSTRUCTION];
    Bytes code = fetch_code(memory, registers[arch->pc], buffer);
    if (step == MOST_STEPS || !arch->instructions->emulate(&emulator, code) || emulator.has_failed)
      return false;
  }
  *result = registers[arch->result];
  return true;
}
