/* The moves, tests and branches that compilers make getters of. */
#include "x86.h"

static unsigned word_size(const Emulator *emulator) { return emulator->arch->platform.word_size; }
static bool is_narrow(const Emulator *emulator) { return word_size(emulator) == sizeof(uint32_t); }
static uint64_t *pc_of(Emulator *emulator) { return &emulator->registers[emulator->arch->pc]; }
static uint64_t *sp_of(Emulator *emulator) { return &emulator->registers[emulator->arch->sp]; }

static uint64_t address_of(Emulator *emulator, const ZydisDecodedOperand *operand) {
  MemoryOperand place = x86_memory_operand(is_narrow(emulator), operand, *pc_of(emulator));
  return emulator_address(emulator, &place);
}

static uint64_t *register_of(Emulator *emulator, const ZydisDecodedOperand *operand) {
  ZydisRegister name = operand->reg.value;
  int number = x86_register_number(is_narrow(emulator), name);
  emulator->has_failed |=
      number == NO_REGISTER || (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH);
  return &emulator->registers[MAX(number, 0)];
}

static uint64_t get(Emulator *emulator, const ZydisDecodedOperand *operand) {
  unsigned size = operand->size / 8;
  switch (operand->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER: return low_bytes(*register_of(emulator, operand), size);
    case ZYDIS_OPERAND_TYPE_MEMORY:
      return emulator_load(emulator, address_of(emulator, operand), size);
    default: return operand->imm.value.u + (operand->imm.is_relative ? *pc_of(emulator) : 0);
  }
}

static bool set(Emulator *emulator, const ZydisDecodedOperand *operand, uint64_t value) {
  unsigned size = operand->size / 8;
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    emulator_store(emulator, address_of(emulator, operand), size, value);
  } else {
    /* A 32-bit result clears the upper half; a narrower one leaves the rest. */
    uint64_t *whole = register_of(emulator, operand);
    *whole = low_bytes(value, size) + (size < 4 ? *whole - low_bytes(*whole, size) : 0);
  }
  return true;
}

static bool push(Emulator *emulator, uint64_t value) {
  emulator_store(emulator, *sp_of(emulator) -= word_size(emulator), word_size(emulator), value);
  return true;
}

static uint64_t pop(Emulator *emulator) {
  *sp_of(emulator) += word_size(emulator);
  return emulator_load(emulator, *sp_of(emulator) - word_size(emulator), word_size(emulator));
}

/* jcc, setcc and cmovcc have their condition in the low bits of the opcode. */
static bool emulate_conditional(Emulator *emulator, const X86Instruction *decoded) {
  enum { OVERFLOW = 0, SIGN = 4, EQUAL = 2, PARITY = 5 };
  static const Condition conditions[] = {IF_OVERFLOW, IF_NOT_BELOW, IF_EQUAL,    IF_ABOVE,
                                         IF_NEGATIVE, ALWAYS,       IF_NOT_LESS, IF_GREATER};
  const ZydisDecodedOperand *operands = decoded->operands;
  unsigned opcode = decoded->head.opcode;
  unsigned test = opcode >> 1 & 7;
  bool is_inverse = test != OVERFLOW && test != SIGN && test != EQUAL;
  bool holds = emulator_meets(emulator, conditions[test]) ^ is_inverse ^ (opcode & 1);
  if (test == PARITY) return false;
  switch (decoded->head.meta.category) {
    case ZYDIS_CATEGORY_SETCC: return set(emulator, operands, holds);
    case ZYDIS_CATEGORY_CMOV: return set(emulator, operands, get(emulator, &operands[holds]));
    case ZYDIS_CATEGORY_COND_BR:
      if (holds) *pc_of(emulator) = get(emulator, operands);
      return opcode >> 4 == 7 || opcode >> 4 == 8; /* not loop, jrcxz or xbegin */
    default: return false;
  }
}

static bool emulate_arithmetic(Emulator *emulator, const X86Instruction *decoded) {
  const ZydisDecodedOperand *to = decoded->operands;
  ZydisMnemonic mnemonic = decoded->head.mnemonic;
  unsigned size = to->size / 8;
  uint64_t left = get(emulator, to);
  uint64_t right = get(emulator, to + 1);
  if (mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_SUB) {
    emulator_compare(emulator, left, right, size);
    return mnemonic == ZYDIS_MNEMONIC_CMP || set(emulator, to, left - right);
  }
  uint64_t result = mnemonic == ZYDIS_MNEMONIC_ADD   ? left + right
                    : mnemonic == ZYDIS_MNEMONIC_OR  ? left | right
                    : mnemonic == ZYDIS_MNEMONIC_XOR ? left ^ right
                                                     : left & right;
  emulator_compare(emulator, result, 0, size);
  if (mnemonic == ZYDIS_MNEMONIC_ADD) {
    emulator->below = low_bytes(result, size) < left;
    emulator->overflow = sign_extend((left ^ result) & (right ^ result), to->size) < 0;
  }
  return mnemonic == ZYDIS_MNEMONIC_TEST || set(emulator, to, result);
}

bool emulate_x86(Emulator *emulator, Bytes code) {
  X86Instruction decoded;
  if (!x86_decode(code, &decoded)) return false;
  const ZydisDecodedOperand *to = decoded.operands;
  const ZydisDecodedOperand *from = to + 1;
  uint64_t next = *pc_of(emulator) += decoded.head.length;
  switch (decoded.head.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64: return true;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX: return set(emulator, to, get(emulator, from));
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
      return set(emulator, to, sign_extend(get(emulator, from), from->size));
    case ZYDIS_MNEMONIC_LEA: return set(emulator, to, address_of(emulator, from));
    case ZYDIS_MNEMONIC_PUSH: return push(emulator, get(emulator, to));
    case ZYDIS_MNEMONIC_POP: return set(emulator, to, pop(emulator));
    case ZYDIS_MNEMONIC_LEAVE:
      *sp_of(emulator) = emulator->registers[emulator->arch->fp];
      emulator->registers[emulator->arch->fp] = pop(emulator);
      return true;
    case ZYDIS_MNEMONIC_RET: *pc_of(emulator) = pop(emulator); return true;
    case ZYDIS_MNEMONIC_JMP: *pc_of(emulator) = get(emulator, to); return true;
    case ZYDIS_MNEMONIC_CALL: *pc_of(emulator) = get(emulator, to); return push(emulator, next);
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR: return emulate_arithmetic(emulator, &decoded);
    default: return emulate_conditional(emulator, &decoded);
  }
}
