/* The moves, tests and branches that compilers make getters of. */
#include "aarch64.h"

enum { LR = 30, SP_OR_ZERO, PC };

/* The register whose number is at bit `low`, where 31 is the zero register. */
static uint64_t get(const Emulator *emulator, uint32_t word, unsigned low) {
  return field(word, low, 5) == SP_OR_ZERO ? 0 : emulator->registers[field(word, low, 5)];
}

static bool set(Emulator *emulator, uint32_t word, uint64_t value, unsigned size) {
  if (field(word, 0, 5) != SP_OR_ZERO)
    emulator->registers[field(word, 0, 5)] = low_bytes(value, size);
  return true;
}

static bool meets(const Emulator *emulator, unsigned code) {
  return code >> 1 == ALWAYS || emulator_meets(emulator, code >> 1) != (code & 1);
}

static void transfer(Emulator *emulator, uint32_t word, uint64_t address, unsigned size,
                     bool is_load) {
  if (is_load)
    set(emulator, word, emulator_load(emulator, address, size), size);
  else
    emulator_store(emulator, address, size, get(emulator, word, 0));
}

static bool emulate_transfer(Emulator *emulator, uint32_t word) {
  enum { POST_INDEX = 1, WRITES_BACK = 1 };
  uint64_t *base = &emulator->registers[field(word, 5, 5)];
  bool is_load = field(word, 22, 1);
  bool is_pair = (word & 0xfe000000) == 0xa8000000;
  bool is_scaled = (word & 0x3f800000) == 0x39000000;
  bool is_unscaled = (word & 0x3fa00000) == 0x38000000;
  bool is_acquire = (word & 0x3ffffc00) == 0x08dffc00;
  unsigned size = is_pair ? WORD_SIZE : 1 << field(word, 30, 2);
  unsigned mode = is_pair ? field(word, 23, 2) : is_unscaled ? field(word, 10, 2) : 0;
  int64_t offset = is_pair       ? signed_field(word, 15, 7) * size
                   : is_scaled   ? field(word, 10, 12) * size
                   : is_unscaled ? signed_field(word, 12, 9)
                                 : 0;
  if (!is_pair && !is_scaled && !is_unscaled && !is_acquire) return false;
  uint64_t address = *base + (mode == POST_INDEX ? 0 : offset);
  if (mode & WRITES_BACK) *base += offset;
  transfer(emulator, word, address, size, is_load);
  if (is_pair) transfer(emulator, word >> 10, address + size, size, is_load);
  return true;
}

static bool emulate_branch(Emulator *emulator, uint32_t word, uint64_t pc, unsigned size) {
  uint64_t target = pc + signed_field(word, 5, 19) * INSTRUCTION_SIZE;
  bool is_taken = true;
  bool is_call = false;
  if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
    target = pc + signed_field(word, 0, 26) * INSTRUCTION_SIZE;
    is_call = word >> 31;
  } else if ((word & 0xff9ffc1f) == 0xd61f0000) { /* br, blr, ret */
    target = get(emulator, word, 5);
    is_call = field(word, 21, 1);
  } else if ((word & 0xff000010) == 0x54000000) { /* b.cond */
    is_taken = meets(emulator, field(word, 0, 4));
  } else if ((word & 0x7e000000) == 0x34000000) { /* cbz, cbnz */
    is_taken = (low_bytes(get(emulator, word, 0), size) != 0) == field(word, 24, 1);
  } else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
    target = pc + signed_field(word, 5, 14) * INSTRUCTION_SIZE;
    unsigned bit = field(word, 31, 1) << 5 | field(word, 19, 5);
    is_taken = (get(emulator, word, 0) >> bit & 1) == field(word, 24, 1);
  } else {
    return false;
  }
  if (is_call) emulator->registers[LR] = pc + INSTRUCTION_SIZE;
  if (is_taken) emulator->registers[PC] = target;
  return true;
}

bool emulate_aarch64(Emulator *emulator, Bytes code) {
  uint32_t word = bytes_uint(code, 0, INSTRUCTION_SIZE);
  uint64_t *registers = emulator->registers;
  uint64_t pc = registers[PC];
  unsigned size = word >> 31 ? 8 : 4;
  uint64_t constant = (uint64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
  registers[PC] += INSTRUCTION_SIZE;
  /* Hints include the signing of return addresses, which is undone before they are used. */
  if ((word & 0xfffff01f) == 0xd503201f) return true;
  if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
    uint64_t offset = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
    return set(emulator, word, word >> 31 ? (pc & ~UINT64_C(0xfff)) + (offset << 12) : pc + offset,
               WORD_SIZE);
  }
  if ((word & 0x3f800000) == 0x11000000) { /* add, sub */
    registers[field(word, 0, 5)] =
        low_bytes(registers[field(word, 5, 5)] + (field(word, 30, 1) ? -constant : constant), size);
    return true;
  }
  if ((word & 0x7f800000) == 0x71000000 || (word & 0x7fe0fc00) == 0x6b000000) { /* cmp, subs */
    bool has_constant = field(word, 28, 1);
    uint64_t left = has_constant ? registers[field(word, 5, 5)] : get(emulator, word, 5);
    uint64_t right = has_constant ? constant : get(emulator, word, 16);
    emulator_compare(emulator, left, right, size);
    return set(emulator, word, left - right, size);
  }
  if ((word & 0x7fe0fc00) == 0x0b000000) /* add, of registers */
    return set(emulator, word, get(emulator, word, 5) + get(emulator, word, 16), size);
  if ((word & 0x7fe0ffe0) == 0x2a0003e0) /* mov */
    return set(emulator, word, get(emulator, word, 16), size);
  if ((word & 0x7f800000) == 0x52800000) /* movz */
    return set(emulator, word, (uint64_t)field(word, 5, 16) << 16 * field(word, 21, 2), size);
  if ((word & 0x7fe00800) == 0x1a800000) /* csel, csinc */
    return set(emulator, word,
               meets(emulator, field(word, 12, 4)) ? get(emulator, word, 5)
                                                   : get(emulator, word, 16) + field(word, 10, 1),
               size);
  /* and, with a mask of low bits */
  if ((word & 0xffff8000) == 0x12000000 || (word & 0xffff0000) == 0x92400000)
    return field(word, 0, 5) != SP_OR_ZERO &&
           set(emulator, word, get(emulator, word, 5) & UINT64_MAX >> (63 - field(word, 10, 6)),
               size);
  return emulate_branch(emulator, word, pc, size) || emulate_transfer(emulator, word);
}
