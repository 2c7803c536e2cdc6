#include "x86.h"

bool x86_decode(Bytes code, X86Instruction *decoded) {
  ZydisDecoder decoder;
  decoded->is_narrow = code.platform.word_size == sizeof(uint32_t);
  if (decoded->is_narrow)
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
  else
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return code.size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, code.size,
                                                          &decoded->head, decoded->operands));
}

int x86_register_number(bool is_narrow, ZydisRegister name) {
  static const int by_encoding[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                    R8,  R9,  R10, R11, R12, R13, R14, R15};
  ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return NO_REGISTER;
  return is_narrow ? (int)(whole - ZYDIS_REGISTER_RAX) : by_encoding[whole - ZYDIS_REGISTER_RAX];
}

static bool is_plain_base(bool is_narrow, ZydisRegister name) {
  return name == ZYDIS_REGISTER_NONE ||
         ZydisRegisterGetClass(name) == (is_narrow ? ZYDIS_REGCLASS_GPR32 : ZYDIS_REGCLASS_GPR64);
}

MemoryOperand x86_memory_operand(bool is_narrow, const ZydisDecodedOperand *operand, uint64_t end) {
  const ZydisDecodedOperandMem *memory = &operand->mem;
  bool is_relative = memory->base == ZYDIS_REGISTER_RIP;
  bool is_write = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
  bool is_pushed = is_write &&
                   memory->base == (is_narrow ? ZYDIS_REGISTER_ESP : ZYDIS_REGISTER_RSP) &&
                   operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
  unsigned size = operand->size / 8;
  return (MemoryOperand){
      .base = x86_register_number(is_narrow, memory->base),
      .index = x86_register_number(is_narrow, memory->index),
      .scale = memory->scale,
      .displacement = memory->disp.value + (is_relative ? end : 0) - (is_pushed ? size : 0),
      .size = size,
      .is_write = is_write,
      .is_thread_relative = memory->segment == (is_narrow ? ZYDIS_REGISTER_GS : ZYDIS_REGISTER_FS),
      .is_narrow = is_narrow,
      .is_opaque = memory->segment == (is_narrow ? ZYDIS_REGISTER_FS : ZYDIS_REGISTER_GS) ||
                   !(is_relative || is_plain_base(is_narrow, memory->base)) ||
                   !is_plain_base(is_narrow, memory->index),
  };
}

/* Where these reach depends on more than their operand says. */
static bool reaches_past_operand(const X86Instruction *decoded) {
  switch (decoded->head.meta.category) {
    case ZYDIS_CATEGORY_AMX_TILE:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_CLZERO:
    case ZYDIS_CATEGORY_MISC:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_WAITPKG:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT: return decoded->head.mnemonic != ZYDIS_MNEMONIC_LEA;
    default: return false;
  }
}

static void describe_operands(const X86Instruction *decoded, Instruction *instruction) {
  ZydisInstructionCategory category = decoded->head.meta.category;
  bool cannot_fault = category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
                      category == ZYDIS_CATEGORY_PREFETCH;
  for (unsigned i = 0; i < decoded->head.operand_count; i++) {
    const ZydisDecodedOperand *operand = &decoded->operands[i];
    int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
                     ? x86_register_number(decoded->is_narrow, operand->reg.value)
                     : NO_REGISTER;
    if (number != NO_REGISTER && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
      instruction->written |= register_bit(number);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
        !cannot_fault && instruction->memory_count < G_N_ELEMENTS(instruction->memory))
      instruction->memory[instruction->memory_count++] = x86_memory_operand(
          decoded->is_narrow, operand, instruction->address + instruction->length);
  }
  instruction->may_access_more = reaches_past_operand(decoded);
}

static void describe_move(const X86Instruction *decoded, Instruction *instruction) {
  const ZydisDecodedOperand *to = &decoded->operands[0];
  const ZydisDecodedOperand *from = &decoded->operands[1];
  ZydisMnemonic mnemonic = decoded->head.mnemonic;
  bool is_constant = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
  bool is_same = from->type == to->type && instruction->source != NO_REGISTER &&
                 from->reg.value == to->reg.value;
  int target = to->type == ZYDIS_OPERAND_TYPE_REGISTER
                   ? x86_register_number(decoded->is_narrow, to->reg.value)
                   : NO_REGISTER;
  if ((mnemonic == ZYDIS_MNEMONIC_TEST && is_same) ||
      (mnemonic == ZYDIS_MNEMONIC_CMP && is_constant)) {
    bool is_high_byte = target != NO_REGISTER && to->reg.value >= ZYDIS_REGISTER_AH &&
                        to->reg.value <= ZYDIS_REGISTER_BH;
    instruction->kind = is_high_byte ? INSTRUCTION_OTHER : INSTRUCTION_TEST;
    instruction->source = target;
    instruction->constant = is_constant ? from->imm.value.u : 0;
    instruction->source_size = to->size / 8;
  }
  /* Writing the low half of a register clears the rest. */
  if (target == NO_REGISTER || to->size < 32) return;
  instruction->destination = target;
  instruction->destination_size = to->size / 8;
  bool is_move = mnemonic == ZYDIS_MNEMONIC_MOV;
  if ((is_move || mnemonic == ZYDIS_MNEMONIC_MOVZX) && from->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    instruction->kind = INSTRUCTION_LOAD;
  } else if (is_move && (is_constant || instruction->source != NO_REGISTER)) {
    instruction->kind = INSTRUCTION_OFFSET;
    instruction->constant = is_constant ? from->imm.value.u : 0;
  } else if (mnemonic == ZYDIS_MNEMONIC_XOR && is_same) {
    instruction->kind = INSTRUCTION_OFFSET;
    instruction->source = NO_REGISTER;
  } else if (mnemonic == ZYDIS_MNEMONIC_ADD && is_constant) {
    instruction->kind = INSTRUCTION_OFFSET;
    instruction->source = instruction->destination;
    instruction->constant = from->imm.value.u;
  } else if (mnemonic == ZYDIS_MNEMONIC_ADD && instruction->source != NO_REGISTER) {
    instruction->kind = INSTRUCTION_SUM;
  } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
    MemoryOperand place =
        x86_memory_operand(decoded->is_narrow, from, instruction->address + instruction->length);
    if (place.is_opaque) return;
    instruction->kind = place.index == NO_REGISTER ? INSTRUCTION_OFFSET : INSTRUCTION_SUM;
    instruction->source = place.base;
    instruction->constant = place.displacement;
  }
  if (instruction->destination == (decoded->is_narrow ? ESP : RSP) && is_constant)
    instruction->stack_change = mnemonic == ZYDIS_MNEMONIC_ADD   ? from->imm.value.s
                                : mnemonic == ZYDIS_MNEMONIC_SUB ? -from->imm.value.s
                                                                 : 0;
}

static InstructionKind kind_of(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_JMP: return INSTRUCTION_JUMP;
    case ZYDIS_MNEMONIC_CALL: return INSTRUCTION_CALL;
    case ZYDIS_MNEMONIC_RET: return INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_LEAVE: return INSTRUCTION_POP_FRAME;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV: return INSTRUCTION_DIVIDE;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT: return INSTRUCTION_TRAP;
    case ZYDIS_MNEMONIC_NOP: return INSTRUCTION_PADDING;
    default: return INSTRUCTION_OTHER;
  }
}

static bool is_basic(const X86Instruction *decoded, InstructionKind kind) {
  ZydisISAExt set = decoded->head.meta.isa_ext;
  if (kind == INSTRUCTION_TRAP || kind == INSTRUCTION_DIVIDE) return false;
  return set == ZYDIS_ISA_EXT_BASE || set == ZYDIS_ISA_EXT_LONGMODE ||
         ((set == ZYDIS_ISA_EXT_SSE || set == ZYDIS_ISA_EXT_SSE2) &&
          decoded->head.meta.category == ZYDIS_CATEGORY_DATAXFER);
}

static bool decode(void *formatter G_GNUC_UNUSED, const Code *code, Instruction *instruction) {
  X86Instruction decoded;
  if (!x86_decode(code->bytes, &decoded)) return false;
  ZydisMnemonic mnemonic = decoded.head.mnemonic;
  unsigned count = decoded.head.operand_count_visible;
  instruction->length = decoded.head.length;
  instruction->kind = kind_of(mnemonic);
  instruction->is_basic = is_basic(&decoded, instruction->kind);
  if (instruction->kind != INSTRUCTION_TRAP) describe_operands(&decoded, instruction);
  if (!count) return true;
  const ZydisDecodedOperand *source = &decoded.operands[count - 1];
  instruction->source_size = source->size / 8;
  if (source->type == ZYDIS_OPERAND_TYPE_REGISTER)
    instruction->source = x86_register_number(decoded.is_narrow, source->reg.value);
  if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && source->imm.is_relative)
    *(instruction->kind == INSTRUCTION_CALL ? &instruction->call_target
                                            : &instruction->branch_target) =
        low_bytes(instruction->address + instruction->length + source->imm.value.u,
                  decoded.head.stack_width / 8);
  if (mnemonic == ZYDIS_MNEMONIC_JZ) instruction->condition = WHEN_EQUAL;
  if (mnemonic == ZYDIS_MNEMONIC_JNZ) instruction->condition = WHEN_UNEQUAL;
  if (count == 2) describe_move(&decoded, instruction);
  if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP) {
    instruction->stack_change =
        decoded.head.stack_width / (mnemonic == ZYDIS_MNEMONIC_PUSH ? -8 : 8);
    instruction->stack_register = instruction->source;
  }
  return true;
}

static char *spell(void *formatter, const Code *code) {
  X86Instruction decoded;
  char text[256];
  if (!x86_decode(code->bytes, &decoded) ||
      !ZYAN_SUCCESS(ZydisFormatterFormatInstruction(formatter, &decoded.head, decoded.operands,
                                                    decoded.head.operand_count_visible, text,
                                                    sizeof text, code->address, NULL)))
    return NULL;
  /* Zydis gives a size suffix to vector instructions too, which no assembler takes. */
  const char *mnemonic = ZydisMnemonicGetString(decoded.head.mnemonic);
  char *end = strstr(text, mnemonic);
  ZydisISAExt set = decoded.head.meta.isa_ext;
  if (end && set != ZYDIS_ISA_EXT_BASE && set != ZYDIS_ISA_EXT_LONGMODE) {
    end += strlen(mnemonic);
    memmove(end, strchrnul(end, ' '), strlen(strchrnul(end, ' ')) + 1);
  }
  return g_strdup(text);
}

static void *create_formatter(void) {
  static const ZydisFormatterProperty switched_off[] = {
      ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
      ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
  ZydisFormatter *formatter = g_new(ZydisFormatter, 1);
  ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
  for (size_t i = 0; i < G_N_ELEMENTS(switched_off); i++)
    ZydisFormatterSetProperty(formatter, switched_off[i], 0);
  ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, 1);
  return formatter;
}

const InstructionSet instructions_x86 = {create_formatter, g_free, decode, spell, emulate_x86};
