/* Calls, prologues and traps, which are alike with 32 and 64 bits. */
#include <signal.h>

#include "x86.h"

/* The length of "call *operand" at `code`, or 0 if it is something else. */
static size_t indirect_call_length(const uint8_t *code) {
  if (code[0] != 0xff || (code[1] & 0x38) != 0x10) return 0;
  unsigned mode = code[1] >> 6;
  if (mode == 3) return 2;
  bool indexed = (code[1] & 7) == 4;
  unsigned base = (indexed ? code[2] : code[1]) & 7;
  size_t displacement = mode == 1 ? 1 : (mode == 2 || base == 5) ? 4 : 0;
  return 2 + indexed + displacement;
}

CallKind x86_call_before(MemoryReader memory, uint64_t return_address, uint64_t *target) {
  enum { LONGEST = 7, DIRECT = 5 };
  uint8_t code[LONGEST + 1] = {0};
  /* Generated code may call from the very start of its mapping. */
  size_t readable = LONGEST;
  while (memory_read(memory, return_address - readable, code + LONGEST - readable, readable))
    if (--readable < 2) return CALL_UNREADABLE;

  if (code[LONGEST - DIRECT] == 0xe8) {
    *target = return_address + sign_extend(bytes_uint(bytes_of(code, LONGEST), LONGEST - 4, 4), 32);
    *target = low_bytes(*target, memory.platform.word_size);
    return CALL_DIRECT;
  }
  for (size_t length = 2; length <= readable; length++)
    if (indirect_call_length(code + LONGEST - length) == length) return CALL_INDIRECT;
  return CALL_NONE;
}

FrameState x86_frame_state(MemoryReader memory, uint64_t function, uint64_t pc, bool interrupted) {
  enum { PROLOGUE_REACH = 256, RET = 0xc3 };
  uint8_t code[PROLOGUE_REACH];
  if (interrupted && !memory_read(memory, pc, code, 1) && code[0] == RET) return FRAME_NOT_LINKED;
  size_t size = MIN(pc - function, sizeof code);
  if (!function || memory_read(memory, function, code, size)) return FRAME_UNKNOWN;
  /* "mov %rsp,%rbp" has two encodings. After any push but that of rbp, it makes a plain pointer. */
  size_t length = memory.platform.word_size == sizeof(uint64_t) ? 3 : 2;
  for (size_t i = 1; i + length <= size; i++) {
    if (memcmp(code + i, &"\x48\x89\xe5"[3 - length], length) != 0 &&
        memcmp(code + i, &"\x48\x8b\xec"[3 - length], length) != 0)
      continue;
    for (size_t back = 1; back <= MIN(i, 24); back++) {
      uint8_t byte = code[i - back];
      if (byte == 0x55) return FRAME_LINKED;
      if (back == 1 && byte == 0x53) break;
    }
  }
  return FRAME_NOT_LINKED;
}

bool x86_find_branch(Bytes code, uint64_t address, Range targets, size_t *at) {
  enum { CALL = 0xe8, JUMP = 0xe9, CONDITIONAL = 0x0f80, CALL_BY_SLOT = 0xff15, OFFSET_SIZE = 4 };
  for (size_t i = *at + 1; i + OFFSET_SIZE <= code.size; i++) {
    uint64_t offset = bytes_number((Bytes){code.data + i, OFFSET_SIZE, {0}});
    if (address + i + OFFSET_SIZE + (int32_t)offset - targets.start >= targets.end - targets.start)
      continue;
    uint8_t opcode = code.data[i - 1];
    unsigned pair = i >= *at + 2 ? code.data[i - 2] << 8 | opcode : 0;
    bool is_pair = (pair & ~0xfU) == CONDITIONAL || pair == CALL_BY_SLOT;
    if (opcode != CALL && opcode != JUMP && !is_pair) continue;
    *at = i - 1 - is_pair;
    return true;
  }
  return false;
}

Trap x86_trap(uint64_t number, uint64_t address) {
  enum {
    BREAKPOINT = 3,
    INVALID_OPCODE = 6,
    STACK_SEGMENT = 12,
    PROTECTION = 13,
    PAGE_FAULT = 14,
    X87_ERROR = 16,
    SIMD_ERROR = 19
  };
  switch (number) {
    case PAGE_FAULT: return (Trap){SIGSEGV, true, address};
    case PROTECTION: return (Trap){.signal = SIGSEGV};
    case STACK_SEGMENT: return (Trap){.signal = SIGBUS};
    case BREAKPOINT: return (Trap){.signal = SIGTRAP};
    case INVALID_OPCODE: return (Trap){.signal = SIGILL};
    case X87_ERROR:
    case SIMD_ERROR: return (Trap){.signal = SIGFPE};
    default: return (Trap){0}; /* A division has the number 0, like no trap at all. */
  }
}
