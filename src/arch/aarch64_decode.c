#include "aarch64.h"
#include "capstone.h"

#ifdef HAVE_CAPSTONE

enum { FP = 29, LR, SP };

static int register_number(unsigned name) {
  if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28) return (int)(name - ARM64_REG_X0);
  if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30) return (int)(name - ARM64_REG_W0);
  return name == ARM64_REG_X29   ? FP
         : name == ARM64_REG_X30 ? LR
         : name == ARM64_REG_SP  ? SP
                                 : NO_REGISTER;
}

/* Capstone gives no size, but the mnemonic's suffix or the register's letter does. */
static unsigned access_size(const cs_insn *decoded) {
  static const char letters[] = "bhwsxdqv";
  static const uint8_t sizes[] = {1, 2, 4, 4, 8, 8, 16, 16};
  const char *name = decoded->mnemonic;
  char last = name[strlen(name) - 1];
  const char *letter = strchr(letters, strchr("bhw", last) ? last : decoded->op_str[0]);
  return letter && *letter ? sizes[letter - letters] * (last == 'p' || strstr(name, "psw") ? 2 : 1)
                           : 0;
}

static void describe(const cs_insn *decoded, const Code *code G_GNUC_UNUSED,
                     Instruction *instruction) {
  const cs_arm64 *arm = &decoded->detail->arm64;
  const cs_arm64_op *operands = arm->operands;
  bool is_store = g_str_has_prefix(decoded->mnemonic, "st");
  for (const cs_arm64_op *operand = operands; operand < operands + arm->op_count; operand++) {
    if (operand->type != ARM64_OP_MEM) continue;
    instruction->memory_count = 1;
    instruction->memory[0] = (MemoryOperand){register_number(operand->mem.base),
                                             register_number(operand->mem.index),
                                             .scale = (uint64_t)1 << (operand->shift.value & 7),
                                             .displacement = operand->mem.disp,
                                             .size = access_size(decoded),
                                             .is_write = is_store,
                                             .index_bits = operand->ext == ARM64_EXT_SXTW   ? -32
                                                           : operand->ext == ARM64_EXT_UXTW ? 32
                                                                                            : 0};
  }
  int first = arm->op_count && operands[0].type == ARM64_OP_REG ? register_number(operands[0].reg)
                                                                : NO_REGISTER;
  /* Capstone takes the operand of a store or a comparison for a result, and misses some results. */
  bool has_result =
      !is_store && !strchr("bct", decoded->mnemonic[0]) && decoded->id != ARM64_INS_RET;
  if (first != NO_REGISTER && has_result) instruction->written |= register_bit(first);
  if (first != NO_REGISTER && is_store) instruction->written &= ~register_bit(first);
  instruction->destination = strchr("xw", decoded->op_str[0]) ? first : NO_REGISTER;
  instruction->destination_size = instruction->source_size = decoded->op_str[0] == 'w' ? 4 : 8;
  switch (decoded->id) {
    case ARM64_INS_BL:
    case ARM64_INS_BLR: instruction->kind = INSTRUCTION_CALL; break;
    case ARM64_INS_B:
    case ARM64_INS_BR:
      instruction->kind = strchr(decoded->mnemonic, '.') ? INSTRUCTION_OTHER : INSTRUCTION_JUMP;
      break;
    case ARM64_INS_RET: instruction->kind = INSTRUCTION_RETURN; break;
    case ARM64_INS_BRK: instruction->kind = INSTRUCTION_TRAP; break;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
      instruction->condition = decoded->id == ARM64_INS_CBZ ? WHEN_EQUAL : WHEN_UNEQUAL;
      instruction->source = first;
      break;
    case ARM64_INS_LDR:
    case ARM64_INS_LDUR:
      instruction->kind =
          instruction->memory_count && !arm->writeback ? INSTRUCTION_LOAD : INSTRUCTION_OTHER;
      break;
    case ARM64_INS_ADRP:
    case ARM64_INS_ADD:
    case ARM64_INS_MOVZ:
    case ARM64_INS_MOV: {
      const cs_arm64_op *last = &operands[arm->op_count - 1];
      if (last->type == ARM64_OP_IMM ? !last->shift.value : arm->op_count == 2)
        instruction->kind = INSTRUCTION_OFFSET;
      else if (last->type == ARM64_OP_REG)
        instruction->kind = INSTRUCTION_SUM;
      if (last->type == ARM64_OP_IMM) instruction->constant = last->imm;
      if (operands[1].type == ARM64_OP_REG) instruction->source = register_number(operands[1].reg);
      break;
    }
    default: break;
  }
  if (instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_JUMP)
    instruction->source = first;
  const cs_arm64_op *last = &operands[MAX(arm->op_count, 1) - 1];
  bool is_branch = strchr("bct", decoded->mnemonic[0]) && decoded->detail->groups_count &&
                   memchr(decoded->detail->groups, ARM64_GRP_JUMP, decoded->detail->groups_count);
  if (last->type == ARM64_OP_IMM && (is_branch || instruction->kind == INSTRUCTION_CALL))
    *(instruction->kind == INSTRUCTION_CALL ? &instruction->call_target
                                            : &instruction->branch_target) = last->imm;
  /* Capstone has no memory operand for cache maintenance, and no size for a list of registers. */
  instruction->may_access_more =
      instruction->kind == INSTRUCTION_OTHER &&
      (instruction->memory_count ? !instruction->memory->size
                                 : strchr("dis", decoded->mnemonic[0]) != NULL);
}

static bool decode(void *state, const Code *code, Instruction *instruction) {
  return capstone_decode(state, code, register_number, describe, instruction);
}

static void *open_capstone(void) { return capstone_open(CS_ARCH_ARM64, CS_MODE_ARM); }

const InstructionSet instructions_aarch64 = {open_capstone, capstone_close, decode, capstone_spell,
                                             emulate_aarch64};

#else

const InstructionSet instructions_aarch64 = {capstone_open_nothing, .emulate = emulate_aarch64};

#endif
