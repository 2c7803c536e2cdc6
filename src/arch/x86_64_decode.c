#include <glib.h>

#include "config.h"

#ifdef HAVE_CAPSTONE

#include "decoder.h"

/* The 64, 32, 16 and 8-bit names, in DWARF order. */
static const uint16_t registers[][4] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
    {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
    {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
    {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
    {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
    {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
};

static int register_number(unsigned name) {
  for (size_t i = 0; i < G_N_ELEMENTS(registers); i++)
    for (size_t width = 0; width < 4; width++)
      if (registers[i][width] == name) return (int)i;
  return NO_REGISTER;
}

static bool is_plain_base(unsigned name) {
  return name == X86_REG_INVALID ||
         (register_number(name) != NO_REGISTER && registers[register_number(name)][0] == name);
}

/* Capstone's own access flags are wrong for many stores, so the position decides. */
static bool only_reads_destination(const char *name) {
  static const char *const readers[] = {"cmp", "test", "bt",  "push", "call",    "jmp",
                                        "div", "idiv", "mul", "imul", "ldmxcsr", NULL};
  static const char *const x87_stores[] = {"fst", "fist", "fnst", "fbstp", "fxsave", "fnsave"};
  for (size_t i = 0; i < G_N_ELEMENTS(x87_stores); i++)
    if (g_str_has_prefix(name, x87_stores[i])) return false;
  return name[0] == 'f' || g_str_has_prefix(name, "cmps") || g_str_has_prefix(name, "xrstor") ||
         g_strv_contains(readers, name);
}

static void add_memory(const cs_insn *decoded, const cs_x86_op *operand, bool is_write,
                       Instruction *instruction) {
  const x86_op_mem *memory = &operand->mem;
  bool is_relative = memory->base == X86_REG_RIP;
  if (instruction->memory_count == G_N_ELEMENTS(instruction->memory)) return;
  instruction->memory[instruction->memory_count++] = (MemoryOperand){
      .base = register_number(memory->base),
      .index = register_number(memory->index),
      .scale = memory->scale,
      .displacement = memory->disp + (is_relative ? decoded->address + decoded->size : 0),
      .size = operand->size,
      .is_write = is_write,
      .is_thread_relative = memory->segment == X86_REG_FS,
      .is_opaque = memory->segment == X86_REG_GS || !(is_relative || is_plain_base(memory->base)) ||
                   !is_plain_base(memory->index),
  };
}

static void add_stack_access(Instruction *instruction, unsigned base, bool is_push) {
  instruction->memory_count = MIN(instruction->memory_count, 1);
  instruction->memory[instruction->memory_count++] =
      (MemoryOperand){register_number(base), NO_REGISTER, .displacement = is_push ? -WORD_SIZE : 0,
                      .size = WORD_SIZE, .is_write = is_push};
}

static void describe_move(const cs_insn *decoded, const cs_x86_op *from, const cs_x86_op *to,
                          Instruction *instruction) {
  if (to->type != X86_OP_REG || to->size != WORD_SIZE) return;
  instruction->destination = register_number(to->reg);
  const MemoryOperand *memory = instruction->memory;
  if (decoded->id == X86_INS_MOV && from->type != X86_OP_IMM) {
    instruction->kind = from->type == X86_OP_MEM ? INSTRUCTION_LOAD : INSTRUCTION_OFFSET;
  } else if (decoded->id == X86_INS_ADD && from->type == X86_OP_IMM) {
    instruction->kind = INSTRUCTION_OFFSET;
    instruction->source = instruction->destination;
    instruction->constant = from->imm;
  } else if (decoded->id == X86_INS_LEA && memory->index == NO_REGISTER && !memory->is_opaque) {
    instruction->kind = INSTRUCTION_OFFSET;
    instruction->source = memory->base;
    instruction->constant = memory->displacement;
  }
}

static void describe_stack_and_branch(const Decoder *decoder, const cs_insn *decoded,
                                      Instruction *instruction) {
  const cs_x86_op *operands = decoded->detail->x86.operands;
  bool has_constant = decoded->detail->x86.op_count && operands[0].type == X86_OP_IMM;
  if (decoded->id == X86_INS_PUSH || decoded->id == X86_INS_POP) {
    instruction->stack_change = decoded->id == X86_INS_PUSH ? -WORD_SIZE : WORD_SIZE;
    instruction->stack_register = instruction->source;
  } else if (has_constant && instruction->destination == register_number(X86_REG_RSP)) {
    if (decoded->id == X86_INS_ADD || decoded->id == X86_INS_SUB)
      instruction->stack_change = decoded->id == X86_INS_ADD ? operands[0].imm : -operands[0].imm;
  } else if (has_constant && cs_insn_group(decoder->handle, decoded, X86_GRP_JUMP)) {
    instruction->branch_target = operands[0].imm;
  }
}

static void describe(const Decoder *decoder, const cs_insn *decoded, Instruction *instruction) {
  const cs_x86 *x86 = &decoded->detail->x86;
  const cs_x86_op *operands = x86->operands;
  /* In AT&T order the destination comes last. */
  for (unsigned i = 0; i < x86->op_count; i++)
    if (operands[i].type == X86_OP_MEM)
      add_memory(decoded, &operands[i],
                 i + 1 == x86->op_count &&
                     !only_reads_destination(cs_insn_name(decoder->handle, decoded->id)),
                 instruction);
  if (x86->op_count && operands[0].type == X86_OP_REG)
    instruction->source = register_number(operands[0].reg);
  if (x86->op_count) instruction->source_size = operands[0].size;
  if (x86->op_count == 2) describe_move(decoded, &operands[0], &operands[1], instruction);
  describe_stack_and_branch(decoder, decoded, instruction);
  switch (decoded->id) {
    case X86_INS_LEA:
    case X86_INS_NOP: instruction->memory_count = 0; break;
    case X86_INS_JMP: instruction->kind = INSTRUCTION_JUMP; break;
    case X86_INS_CALL:
      instruction->kind = INSTRUCTION_CALL;
      add_stack_access(instruction, X86_REG_RSP, true);
      break;
    case X86_INS_PUSH: add_stack_access(instruction, X86_REG_RSP, true); break;
    case X86_INS_RET:
    case X86_INS_POP:
    case X86_INS_LEAVE:
      instruction->kind = decoded->id == X86_INS_RET ? INSTRUCTION_RETURN : INSTRUCTION_POP_FRAME;
      add_stack_access(instruction, decoded->id == X86_INS_LEAVE ? X86_REG_RBP : X86_REG_RSP,
                       false);
      break;
    case X86_INS_DIV:
    case X86_INS_IDIV: instruction->kind = INSTRUCTION_DIVIDE; break;
    case X86_INS_UD2:
    case X86_INS_INT3:
    case X86_INS_HLT: instruction->kind = INSTRUCTION_TRAP; break;
    default: break;
  }
}

bool decoder_open_x86_64(Decoder *decoder) {
  decoder->describe = describe;
  decoder->register_number = register_number;
  return cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle) == CS_ERR_OK &&
         cs_option(decoder->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT) == CS_ERR_OK;
}

#endif
