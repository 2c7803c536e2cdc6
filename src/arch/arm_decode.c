#include "arm.h"
#include "capstone.h"
#include "kernel.h"

#ifdef HAVE_CAPSTONE

static int register_number(unsigned name) {
  if (name >= ARM_REG_R0 && name <= ARM_REG_R12) return (int)(name - ARM_REG_R0);
  return name == ARM_REG_SP ? SP : name == ARM_REG_LR ? LR : name == ARM_REG_PC ? PC : NO_REGISTER;
}

static int register_of(const cs_arm_op *operand) {
  return operand->type == ARM_OP_REG && !operand->shift.type ? register_number(operand->reg)
                                                             : NO_REGISTER;
}

/* What an instruction reads from the pc. */
static uint32_t pc_value(const Code *code) {
  return code->address + (code->mode == MODE_SECOND ? 4 : 8);
}

/* An instruction ends with any halfword that cannot begin a wide one; count on from there. */
static bool is_second_half(const Code *code, uint64_t address) {
  enum { MOST = 16 };
  unsigned count = 0;
  while (count < MOST && thumb_is_wide(uint_at(code->memory, address - 2UL * (count + 1), 2)))
    count++;
  return count % 2;
}

/* Capstone sees one instruction, so it misses the `it` that makes up to four conditional. */
static bool follows_it(const Code *code) {
  enum { REACH = 14 };
  for (uint64_t start = code->address - 2; start >= code->address - REACH; start -= 2) {
    uint64_t it = uint_at(code->memory, start, 2);
    uint64_t at = start + 2;
    for (unsigned mask = it >> 8 == 0xbf ? it & 0xf : 0; mask; mask = mask << 1 & 0xf) {
      if (at == code->address && !is_second_half(code, start)) return true;
      at += thumb_is_wide(uint_at(code->memory, at, 2)) ? 4 : 2;
    }
  }
  return false;
}

/* 0 if it is not known. */
static unsigned access_size(const cs_insn *decoded) {
  switch (decoded->id) {
    case ARM_INS_LDR:
    case ARM_INS_STR:
    case ARM_INS_LDREX:
    case ARM_INS_STREX: return 4;
    case ARM_INS_LDRB:
    case ARM_INS_LDRSB:
    case ARM_INS_STRB: return 1;
    case ARM_INS_LDRH:
    case ARM_INS_LDRSH:
    case ARM_INS_STRH: return 2;
    case ARM_INS_LDRD:
    case ARM_INS_STRD: return 8;
    case ARM_INS_VLDR:
    case ARM_INS_VSTR: return decoded->op_str[0] == 'd' ? 8 : 4;
    default: return 0;
  }
}

static void describe_single(const cs_insn *decoded, const cs_arm_op *operand, const Code *code,
                            Instruction *instruction) {
  const cs_arm *arm = &decoded->detail->arm;
  bool is_store = strstr(decoded->mnemonic, "st") != NULL;
  bool is_plain =
      decoded->id == ARM_INS_LDR || decoded->id == ARM_INS_LDRB || decoded->id == ARM_INS_LDRH;
  bool moves_after = operand + 1 < arm->operands + arm->op_count;
  int data = register_of(arm->operands);
  MemoryOperand place = {register_number(operand->mem.base),
                         register_number(operand->mem.index),
                         .scale = (uint64_t)1 << (operand->shift.value & 31),
                         .displacement = operand->mem.disp,
                         .size = access_size(decoded),
                         .is_opaque = operand->shift.type && operand->shift.type != ARM_SFT_LSL};
  if (operand->subtracted) place.scale = -place.scale;
  if (place.base == PC) {
    place.base = NO_REGISTER;
    place.displacement += pc_value(code) & ~3U;
  }
  describe_access(instruction, code,
                  is_store   ? ACCESS_STORE
                  : is_plain ? ACCESS_LOAD
                             : ACCESS_OTHER_LOAD,
                  data, place);
  if (decoded->id == ARM_INS_STR && data != place.base && data != NO_REGISTER)
    instruction->written &= ~register_bit(data);
  int second = register_of(arm->operands + 1);
  if ((decoded->id == ARM_INS_STRD || decoded->id == ARM_INS_LDRD) && data >= 0 && second > data)
    instruction->transferred = register_bit(data) | register_bit(second);
  if (arm->writeback || moves_after) describe_write(instruction, place.base);
  if (place.base == SP && moves_after && operand[1].type == ARM_OP_IMM)
    instruction->stack_change = operand[1].subtracted ? -operand[1].imm : operand[1].imm;
  else if (place.base == SP && arm->writeback && place.index == NO_REGISTER)
    instruction->stack_change = operand->mem.disp;
  if (data == PC && !is_store)
    instruction->kind = place.base == SP ? INSTRUCTION_RETURN : INSTRUCTION_JUMP;
  if (decoded->id == ARM_INS_LDR && instruction->stack_change && data != NO_REGISTER)
    instruction->transferred = register_bit(data);
}

/* A list of registers, from `first` on. */
static void describe_multiple(const cs_insn *decoded, const Code *code, int base, unsigned first,
                              Access access, Instruction *instruction) {
  const cs_arm *arm = &decoded->detail->arm;
  unsigned size = (arm->op_count - first) * (decoded->op_str[1] == 'd' ? 8 : WORD_SIZE);
  int64_t start = access == ACCESS_STORE && decoded->id != ARM_INS_STM ? -(int64_t)size : 0;
  describe_access(instruction, code, access, NO_REGISTER,
                  (MemoryOperand){base, NO_REGISTER, .displacement = start, .size = size});
  for (unsigned i = first; i < arm->op_count; i++)
    if (register_of(&arm->operands[i]) != NO_REGISTER)
      instruction->transferred |= register_bit(register_of(&arm->operands[i]));
  instruction->written = access == ACCESS_STORE ? 0 : instruction->transferred;
  if (!first || arm->writeback) describe_write(instruction, base);
  if (base == SP && (!first || arm->writeback)) instruction->stack_change = start ? start : size;
  if (instruction->written & register_bit(PC)) instruction->kind = INSTRUCTION_RETURN;
}

static void describe_arithmetic(const cs_insn *decoded, const Code *code,
                                Instruction *instruction) {
  const cs_arm *arm = &decoded->detail->arm;
  /* In the PLT a constant is spelt as a byte and a rotation. */
  bool is_rotated = arm->op_count == 4;
  const cs_arm_op *last = &arm->operands[arm->op_count - 1 - is_rotated];
  bool is_move = decoded->id == ARM_INS_MOV || decoded->id == ARM_INS_MOVW;
  bool subtracts = decoded->id == ARM_INS_SUB || decoded->id == ARM_INS_SUBW;
  int to = register_of(arm->operands);
  int left = is_move ? NO_REGISTER : register_of(last - 1);
  int right = register_of(last);
  uint32_t constant = last->type == ARM_OP_IMM ? last->imm : 0;
  if (is_rotated) constant = ((uint64_t)constant << 32 | constant) >> (last[1].imm & 31);
  if (subtracts) constant = -constant;
  describe_write(instruction, to);
  if (to == PC) instruction->kind = is_move && right == LR ? INSTRUCTION_RETURN : INSTRUCTION_JUMP;
  if (to == PC || (!is_move && left == NO_REGISTER) ||
      (last->type != ARM_OP_IMM && (right == NO_REGISTER || subtracts)))
    return;
  if (left == PC || right == PC)
    describe_offset(instruction, to, left == PC ? right : left,
                    constant + (pc_value(code) & (last->type == ARM_OP_IMM ? ~3U : ~0U)),
                    WORD_SIZE);
  else if (last->type == ARM_OP_IMM)
    describe_offset(instruction, to, left, is_move ? constant : (uint64_t)(int32_t)constant,
                    WORD_SIZE);
  else
    describe_sum(instruction, to, left, right, WORD_SIZE);
}

static void describe_always(const cs_insn *decoded, const Code *code, Instruction *instruction) {
  const cs_arm *arm = &decoded->detail->arm;
  const cs_arm_op *last = &arm->operands[MAX(arm->op_count, 1) - 1];
  int first = arm->op_count ? register_of(arm->operands) : NO_REGISTER;
  uint32_t constant = last->type == ARM_OP_IMM ? last->imm : 0;
  switch (decoded->id) {
    case ARM_INS_BL:
    case ARM_INS_BLX: describe_branch(instruction, INSTRUCTION_CALL, first, constant); break;
    case ARM_INS_TBB:
    case ARM_INS_TBH:
    case ARM_INS_B:
    case ARM_INS_BX:
      describe_branch(instruction, first == LR ? INSTRUCTION_RETURN : INSTRUCTION_JUMP, first,
                      constant);
      instruction->may_access_more = last->type == ARM_OP_MEM;
      break;
    case ARM_INS_CBZ:
    case ARM_INS_CBNZ:
      describe_branch(instruction, INSTRUCTION_OTHER, first, constant);
      instruction->condition = decoded->id == ARM_INS_CBZ ? WHEN_EQUAL : WHEN_UNEQUAL;
      instruction->source_size = WORD_SIZE;
      break;
    case ARM_INS_CMP:
      if (last->type == ARM_OP_IMM) describe_test(instruction, first, constant, WORD_SIZE);
      break;
    case ARM_INS_UDF:
    case ARM_INS_TRAP:
    case ARM_INS_BKPT: instruction->kind = INSTRUCTION_TRAP; break;
    case ARM_INS_NOP: instruction->kind = INSTRUCTION_PADDING; break;
    case ARM_INS_PLD:
    case ARM_INS_PLDW: break;
    case ARM_INS_SVC: describe_write(instruction, 0); break;
    case ARM_INS_PUSH:
    case ARM_INS_VPUSH: describe_multiple(decoded, code, SP, 0, ACCESS_STORE, instruction); break;
    case ARM_INS_POP:
    case ARM_INS_VPOP:
      describe_multiple(decoded, code, SP, 0, ACCESS_OTHER_LOAD, instruction);
      break;
    case ARM_INS_STMDB:
    case ARM_INS_STM: describe_multiple(decoded, code, first, 1, ACCESS_STORE, instruction); break;
    case ARM_INS_LDM:
      describe_multiple(decoded, code, first, 1, ACCESS_OTHER_LOAD, instruction);
      break;
    case ARM_INS_MOV:
    case ARM_INS_MOVW:
    case ARM_INS_ADD:
    case ARM_INS_ADDW:
    case ARM_INS_SUB:
    case ARM_INS_SUBW:
      if (arm->op_count >= 2) describe_arithmetic(decoded, code, instruction);
      break;
    default:
      instruction->may_access_more =
          strstr(decoded->mnemonic, "ld") || strstr(decoded->mnemonic, "st");
      for (const cs_arm_op *operand = arm->operands; operand <= last; operand++)
        if (operand->type == ARM_OP_MEM && !instruction->memory_count)
          describe_single(decoded, operand, code, instruction);
  }
}

/* Of one that may be skipped, only what it may do is known. */
static void describe(const cs_insn *decoded, const Code *code, Instruction *instruction) {
  arm_cc condition = decoded->detail->arm.cc;
  describe_always(decoded, code, instruction);
  instruction->written &= ~register_bit(PC);
  if (((condition == ARM_CC_AL || condition == ARM_CC_INVALID) &&
       !(code->mode == MODE_SECOND && follows_it(code))) ||
      instruction->kind == INSTRUCTION_CALL)
    return;
  /* What a return restores is not seen by the code after it. */
  instruction->may_return = instruction->kind == INSTRUCTION_RETURN;
  if (instruction->may_return) instruction->written = 0;
  if (instruction->branch_target && !instruction->condition)
    instruction->condition = condition == ARM_CC_EQ   ? WHEN_EQUAL
                             : condition == ARM_CC_NE ? WHEN_UNEQUAL
                                                      : WHEN_OTHER;
  instruction->kind = INSTRUCTION_OTHER;
  instruction->destination = NO_REGISTER;
  instruction->transferred = instruction->stack_change = 0;
}

/* Where no symbol or thread tells: most Arm instructions have the condition "always" in their top
 * bits, and few pairs of Thumb ones look so. */
static CodeMode guess_mode(const Code *code) {
  enum { BEFORE = 2, WORDS = 12, ALWAYS_BITS = 0xe };
  unsigned count = 0;
  for (int64_t i = -BEFORE; i < WORDS - BEFORE && code->address % WORD_SIZE == 0; i++)
    count += word_at(code->memory, code->address + i * WORD_SIZE) >> 28 == ALWAYS_BITS;
  return count > WORDS / 2 ? MODE_FIRST : MODE_SECOND;
}

static Code select_mode(Capstone *capstone, const Code *code) {
  Code known = *code;
  if (!known.mode) known.mode = guess_mode(code);
  capstone->cs_option(capstone->handle, CS_OPT_MODE,
                      known.mode == MODE_SECOND ? CS_MODE_THUMB : CS_MODE_ARM);
  return known;
}

static bool decode(void *state, const Code *code, Instruction *instruction) {
  /* `bx pc` and a filler, by which Thumb code falls into a stub of the PLT. */
  instruction->length = WORD_SIZE;
  uint64_t word = bytes_uint(code->bytes, 0, WORD_SIZE);
  if (word == 0xe7fd4778 || word == 0x46c04778) return true;
  Code known = select_mode(state, code);
  return code->address % (known.mode == MODE_SECOND ? 2 : 4) == 0 &&
         capstone_decode(state, &known, register_number, describe, instruction);
}

static char *spell(void *state, const Code *code) {
  Code known = select_mode(state, code);
  return capstone_spell(state, &known);
}

static void *open_capstone(void) { return capstone_open(CS_ARCH_ARM, CS_MODE_ARM); }

const InstructionSet instructions_arm = {open_capstone, capstone_close, decode, spell, NULL};

#else

const InstructionSet instructions_arm = {.open = capstone_open_nothing};

#endif
