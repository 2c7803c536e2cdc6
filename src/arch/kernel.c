#include "kernel.h"

#include <errno.h>
#include <signal.h>

#include "system_calls.h"

bool take_registers(Bytes words, const uint8_t *slots, unsigned count, Registers *registers) {
  uint64_t size = words.platform.word_size;
  for (unsigned i = 0; i < count; i++) {
    Bytes word = bytes_slice(words, (slots ? slots[i] : i) * size, size);
    if (word.size < size) return false;
    registers_set(registers, i, bytes_number(word));
  }
  return true;
}

bool read_registers(MemoryReader memory, uint64_t address, const uint8_t *slots, unsigned count,
                    Registers *registers) {
  uint8_t words[(UINT8_MAX + 1) * sizeof(uint64_t)];
  size_t size = 0;
  for (unsigned i = 0; i < count; i++)
    size = MAX(size, ((slots ? slots[i] : i) + 1UL) * memory.platform.word_size);
  return !memory_read(memory, address, words, size) &&
         take_registers((Bytes){words, size, memory.platform}, slots, count, registers);
}

uint64_t uint_at(MemoryReader memory, uint64_t address, size_t size) {
  uint64_t number = 0;
  memory_read_uint(memory, address, size, &number);
  return number;
}

uint64_t word_at(MemoryReader memory, uint64_t address) {
  return uint_at(memory, address, memory.platform.word_size);
}

bool is_interruption(int64_t result) {
  enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };
  return result == -EINTR || (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE);
}

static uint64_t size_of_parts(MemoryReader memory, uint64_t parts, uint64_t count) {
  enum { MOST_PARTS = 1024 };
  uint64_t size = 0;
  for (uint64_t i = 0; i < MIN(count, MOST_PARTS); i++)
    size += word_at(memory, parts + (2 * i + 1) * memory.platform.word_size);
  return size;
}

static uint64_t size_of_message(MemoryReader memory, uint64_t header) {
  uint64_t word = memory.platform.word_size;
  return size_of_parts(memory, word_at(memory, header + 2 * word),
                       word_at(memory, header + 3 * word));
}

/* 0 for a call that is content with less than it was given. */
static uint64_t bytes_awaited(MemoryReader memory, const char *name, const uint64_t *arguments) {
  enum { DO_NOT_WAIT = 0x40, WAIT_FOR_ALL = 0x100, EITHER = DO_NOT_WAIT | WAIT_FOR_ALL };
  if (strcmp(name, "write") == 0) return arguments[2];
  if (strcmp(name, "writev") == 0) return size_of_parts(memory, arguments[1], arguments[2]);
  if (strcmp(name, "sendfile") == 0) return arguments[3];
  if ((strcmp(name, "sendto") == 0 && !(arguments[3] & DO_NOT_WAIT)) ||
      (strcmp(name, "recvfrom") == 0 && (arguments[3] & EITHER) == WAIT_FOR_ALL))
    return arguments[2];
  if ((strcmp(name, "sendmsg") == 0 && !(arguments[2] & DO_NOT_WAIT)) ||
      (strcmp(name, "recvmsg") == 0 && (arguments[2] & EITHER) == WAIT_FOR_ALL))
    return size_of_message(memory, arguments[1]);
  return 0;
}

bool is_cut_short(const Arch *arch, MemoryReader memory, const CpuState *state, int64_t result) {
  enum { GET_EVENTS = 1 };
  const char *name = result > 0 ? arch->system_call_name(state->system_call) : NULL;
  /* It returns the number of requests that it has submitted, however its wait for results ends. */
  if (name && strcmp(name, "io_uring_enter") == 0)
    return (uint32_t)state->system_call_arguments[2] &&
           state->system_call_arguments[3] & GET_EVENTS;
  return name && (uint64_t)result < bytes_awaited(memory, name, state->system_call_arguments);
}

bool is_around(MemoryReader memory, uint64_t pc, uint32_t instruction, unsigned size) {
  return uint_at(memory, pc, size) == instruction ||
         uint_at(memory, pc - size, size) == instruction;
}

void note_system_call(const Arch *arch, CpuState *state, int64_t number) {
  uint64_t *arguments = state->system_call_arguments;
  uint64_t copy = arguments[0];
  for (unsigned i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
    arguments[i] = state->registers.value[arch->system_call_arguments[i]];
  if (copy || is_interruption(sign_extend(arguments[0], 8UL * arch->platform.word_size)))
    arguments[0] = copy;
  state->system_call = number;
  state->is_blocked = system_call_may_block(arch->system_call_name(number));
}

Trap trap_in_siginfo(MemoryReader memory, uint64_t address) {
  enum { CODE = 8 };
  int signal = address ? (int)uint_at(memory, address, 4) : 0;
  int32_t code = (int32_t)uint_at(memory, address + CODE, 4);
  if ((signal != SIGSEGV && signal != SIGBUS) || code <= 0 || code == SI_KERNEL) return (Trap){0};
  return (Trap){signal, true, word_at(memory, address + MAX(12, 2 * memory.platform.word_size))};
}
