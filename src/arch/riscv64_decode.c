/* RV64GC. Of any other instruction, only the register that it writes is known. */
#include "kernel.h"
#include "riscv64.h"

enum {
  LOAD = 0x03,
  LOAD_FLOAT = 0x07,
  FENCE = 0x0f,
  WITH_CONSTANT = 0x13,
  AUIPC = 0x17,
  STORE = 0x23,
  STORE_FLOAT = 0x27,
  ATOMIC = 0x2f,
  WITH_REGISTER = 0x33,
  LUI = 0x37,
  BRANCH = 0x63,
  JALR = 0x67,
  JAL = 0x6f,
  SYSTEM = 0x73,
};

static int register_at(uint32_t word, unsigned low) {
  return field(word, low, 5) ? (int)field(word, low, 5) : NO_REGISTER;
}

/* A constant whose bits are scattered: `places` has where each goes, from bit `top` down. A dot is
 * a bit that is no part of it. */
static uint32_t gather(uint32_t word, unsigned top, const char *places) {
  uint32_t number = 0;
  for (; *places; places++, top--)
    if (*places != '.') number |= field(word, top, 1) << g_ascii_xdigit_value(*places);
  return number;
}

static void transfer(Instruction *instruction, const Code *code, Access access, int data, int base,
                     int64_t offset, unsigned size) {
  describe_access(instruction, code, access, data,
                  (MemoryOperand){base, NO_REGISTER, .displacement = offset, .size = size});
}

static void jump(Instruction *instruction, int link, int source, uint64_t target) {
  describe_branch(instruction,
                  link != NO_REGISTER ? INSTRUCTION_CALL
                  : source == RA      ? INSTRUCTION_RETURN
                                      : INSTRUCTION_JUMP,
                  source, target);
  describe_write(instruction, link);
}

static void branch_if_zero(Instruction *instruction, int source, bool is_negated) {
  instruction->source = source;
  instruction->source_size = WORD_SIZE;
  if (source != NO_REGISTER) instruction->condition = is_negated ? WHEN_UNEQUAL : WHEN_EQUAL;
}

/* The loads and stores of quadrants 0 and 2. The second are relative to the stack pointer. */
static void decode_short_transfer(uint32_t word, const Code *code, Instruction *instruction) {
  static const char *const offsets[2][2][2] = {
      {{"543...26", "543...76"}, {"543...26", "543...76"}},
      {{"5.....43276", "5.....43876"}, {"543276", "543876"}}};
  bool is_on_stack = field(word, 1, 1);
  bool is_store = field(word, 15, 1);
  bool is_wide = field(word, 13, 1);
  int data = !field(word, 14, 1) ? NO_REGISTER
             : !is_on_stack      ? S0 + (int)field(word, 2, 3)
                                 : register_at(word, is_store ? 2 : 7);
  transfer(instruction, code,
           is_store  ? ACCESS_STORE
           : is_wide ? ACCESS_LOAD
                     : ACCESS_OTHER_LOAD,
           data, is_on_stack ? SP : S0 + (int)field(word, 7, 3),
           gather(word, 12, offsets[is_on_stack][is_store][is_wide]), is_wide ? 8 : 4);
}

static void decode_short(uint32_t word, const Code *code, Instruction *instruction) {
  int first = register_at(word, 7);
  int second = register_at(word, 2);
  int common = S0 + (int)field(word, 7, 3);
  int64_t small = sign_extend(gather(word, 12, "5.....43210"), 6);
  bool is_high = field(word, 12, 1);
  switch (field(word, 0, 2) << 4 | field(word, 13, 3)) {
    case 0x00:
      if (word)
        describe_offset(instruction, S0 + (int)field(word, 2, 3), SP, gather(word, 12, "54987623"),
                        WORD_SIZE);
      break;
    case 0x04:
      instruction->may_access_more = true;
      instruction->written = 0xff00;
      break;
    case 0x10: describe_offset(instruction, first, first, small, WORD_SIZE); break;
    case 0x12: describe_offset(instruction, first, NO_REGISTER, small, WORD_SIZE); break;
    case 0x13:
      if (first == SP)
        describe_offset(instruction, SP, SP, sign_extend(gather(word, 12, "9.....46875"), 10),
                        WORD_SIZE);
      else
        describe_offset(instruction, first, NO_REGISTER, small * 4096, WORD_SIZE);
      break;
    case 0x11:
    case 0x20: describe_write(instruction, first); break;
    case 0x14: describe_write(instruction, common); break;
    case 0x15:
      jump(instruction, NO_REGISTER, NO_REGISTER,
           code->address + sign_extend(gather(word, 12, "b498a673215"), 12));
      break;
    case 0x16:
    case 0x17:
      instruction->branch_target = code->address + sign_extend(gather(word, 12, "843...76215"), 9);
      branch_if_zero(instruction, common, field(word, 13, 1));
      break;
    case 0x24:
      if (second != NO_REGISTER)
        describe_sum(instruction, first, is_high ? first : NO_REGISTER, second, WORD_SIZE);
      else if (first != NO_REGISTER)
        jump(instruction, is_high ? RA : NO_REGISTER, first, 0);
      else
        instruction->kind = INSTRUCTION_TRAP;
      break;
    default: decode_short_transfer(word, code, instruction);
  }
}

/* A far call or jump has the upper part of its distance in the auipc before it. */
static void decode_register_jump(uint32_t word, const Code *code, Instruction *instruction) {
  uint32_t before = uint_at(code->memory, code->address - 4, 4);
  int source = register_at(word, 15);
  if (field(before, 0, 7) == AUIPC && register_at(before, 7) == source)
    jump(instruction, register_at(word, 7), NO_REGISTER,
         code->address - 4 + signed_field(before, 12, 20) * 4096 + signed_field(word, 20, 12));
  else if (register_at(word, 7) == RA || register_at(word, 7) == T0)
    jump(instruction, RA, source, 0);
  else /* A stub of the PLT leaves its own address in a register, and is never returned to. */
    jump(instruction, NO_REGISTER, source, 0);
}

static void decode_long(uint32_t word, const Code *code, Instruction *instruction) {
  int to = register_at(word, 7);
  int left = register_at(word, 15);
  int right = register_at(word, 20);
  unsigned opcode = field(word, 0, 7);
  unsigned function = field(word, 12, 3);
  unsigned size = 1U << (function & 3);
  int64_t constant = signed_field(word, 20, 12);
  bool is_vector = function < 1 || function > 3;
  switch (opcode) {
    case LOAD:
      transfer(instruction, code, function >= 3 ? ACCESS_LOAD : ACCESS_OTHER_LOAD, to, left,
               constant, size);
      break;
    case STORE:
      transfer(instruction, code, ACCESS_STORE, right, left, (constant & ~31) | field(word, 7, 5),
               size);
      break;
    case LOAD_FLOAT:
      transfer(instruction, code, ACCESS_OTHER_LOAD, NO_REGISTER, left, is_vector ? 0 : constant,
               is_vector ? 0 : size);
      break;
    case STORE_FLOAT:
      transfer(instruction, code, ACCESS_STORE, NO_REGISTER, left,
               is_vector ? 0 : (constant & ~31) | field(word, 7, 5), is_vector ? 0 : size);
      break;
    case ATOMIC:
      transfer(instruction, code, word >> 27 == 2 ? ACCESS_OTHER_LOAD : ACCESS_STORE, NO_REGISTER,
               left, 0, size);
      describe_write(instruction, to);
      break;
    case LUI:
    case AUIPC:
      describe_offset(instruction, to, NO_REGISTER,
                      (opcode == AUIPC ? code->address : 0) + signed_field(word, 12, 20) * 4096,
                      WORD_SIZE);
      break;
    case JAL:
      jump(instruction, to, NO_REGISTER,
           code->address + sign_extend(word >> 31 << 20 | (word & 0xff000) |
                                           field(word, 20, 1) << 11 | field(word, 21, 10) << 1,
                                       21));
      break;
    case JALR: decode_register_jump(word, code, instruction); break;
    case BRANCH:
      instruction->branch_target =
          code->address + sign_extend(gather(word, 31, "ca98765.............4321b"), 13);
      if (function <= 1 && right == NO_REGISTER) branch_if_zero(instruction, left, function);
      break;
    default:
      if (opcode == WITH_CONSTANT && !function)
        describe_offset(instruction, to, left, constant, WORD_SIZE);
      if (opcode == WITH_REGISTER && !function && !(word >> 25))
        describe_sum(instruction, to, left, right, WORD_SIZE);
      if (word == (1 << 20 | SYSTEM)) instruction->kind = INSTRUCTION_TRAP;
      instruction->may_access_more = opcode == FENCE;
      describe_write(instruction, word == ECALL ? A0 : to);
  }
}

static bool decode(void *state G_GNUC_UNUSED, const Code *code, Instruction *instruction) {
  instruction->length = (bytes_uint(code->bytes, 0, 1) & 3) == 3 ? 4 : 2;
  if (code->address % 2 || code->bytes.size < instruction->length) return false;
  uint32_t word = bytes_uint(code->bytes, 0, instruction->length);
  (instruction->length == 2 ? decode_short : decode_long)(word, code, instruction);
  return true;
}

/* Capstone 4 has no RISC-V. This is how an assembler takes any instruction. */
static char *spell(void *state G_GNUC_UNUSED, const Code *code) {
  Instruction instruction = {.address = code->address};
  if (!decode(NULL, code, &instruction)) return NULL;
  GString *text = g_string_new(NULL);
  const MemoryOperand *operand = instruction.memory;
  g_string_printf(text, ".insn 0x%0*x", 2 * (int)instruction.length,
                  (unsigned)bytes_uint(code->bytes, 0, instruction.length));
  if (instruction.memory_count)
    g_string_append_printf(
        text, "  # %s %d(%s)", operand->is_write ? "store to" : "load from",
        (int)operand->displacement,
        operand->base == NO_REGISTER ? "zero" : riscv64_register_names[operand->base]);
  return g_string_free(text, FALSE);
}

const InstructionSet instructions_riscv64 = {.decode = decode, .spell = spell};
