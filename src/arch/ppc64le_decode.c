/* PowerPC's loads, stores, moves and branches. Any other instruction may write either register that
 * it names first. */
#include <elf.h>

#include "capstone.h"
#include "ppc64le.h"

typedef struct {
  uint16_t opcode;
  uint8_t size, access;
  bool is_general; /* it moves a general register */
} Transfer;

/* clang-format off */
/* By their primary opcode. The one after each also moves its base. */
static const Transfer with_offset[] = {
    {32, 4, ACCESS_LOAD, true}, {34, 1, ACCESS_LOAD, true}, {36, 4, ACCESS_STORE, true},
    {38, 1, ACCESS_STORE, true}, {40, 2, ACCESS_LOAD, true}, {42, 2, ACCESS_OTHER_LOAD, true},
    {44, 2, ACCESS_STORE, true}, {48, 4, ACCESS_LOAD, false}, {50, 8, ACCESS_LOAD, false},
    {52, 4, ACCESS_STORE, false}, {54, 8, ACCESS_STORE, false}, {0}};
/* By their extended opcode. Those that end in 23 are the ones above, with an index. */
static const Transfer with_index[] = {
    {21, 8, ACCESS_LOAD, true}, {149, 8, ACCESS_STORE, true}, {341, 4, ACCESS_OTHER_LOAD, true},
    {20, 4, ACCESS_LOAD, true}, {84, 8, ACCESS_LOAD, true}, {150, 4, ACCESS_STORE, false},
    {214, 8, ACCESS_STORE, false}, {103, 16, ACCESS_LOAD, false}, {231, 16, ACCESS_STORE, false},
    {844, 16, ACCESS_LOAD, false}, {972, 16, ACCESS_STORE, false}, {268, 16, ACCESS_LOAD, false},
    {396, 16, ACCESS_STORE, false}, {0}};
/* clang-format on */

static const Transfer *find_transfer(const Transfer *table, unsigned opcode) {
  while (table->size && table->opcode != opcode) table++;
  return table->size ? table : NULL;
}

static int first_of(uint32_t word) { return (int)field(word, 21, 5); }
static int second_of(uint32_t word) { return (int)field(word, 16, 5); }
static int third_of(uint32_t word) { return (int)field(word, 11, 5); }
/* As a base, r0 stands for zero. */
static int base_of(uint32_t word) { return second_of(word) ? second_of(word) : NO_REGISTER; }

static void transfer(uint32_t word, const Code *code, const Transfer *kind, int index,
                     int64_t offset, bool moves_base, Instruction *instruction) {
  int base = base_of(word);
  describe_access(
      instruction, code, kind->access, kind->is_general ? first_of(word) : NO_REGISTER,
      (MemoryOperand){base == NO_REGISTER ? index : base, base == NO_REGISTER ? base : index,
                      .displacement = offset, .size = kind->size});
  if (moves_base) describe_write(instruction, base);
  if (moves_base && base == SP && index == NO_REGISTER) instruction->stack_change = offset;
  /* lvx and stvx round their address down. */
  instruction->may_access_more = kind->size > WORD_SIZE;
}

static void describe_unknown(uint32_t word, Instruction *instruction) {
  instruction->written = register_bit(first_of(word)) | register_bit(second_of(word));
  instruction->may_access_more = true;
}

static void decode_extended(uint32_t word, const Code *code, Instruction *instruction) {
  enum {
    CMP = 0,
    TW = 4,
    CMPL = 32,
    LDUX = 53,
    STDUX = 181,
    ADD = 266,
    MFSPR = 339,
    OR = 444,
    MTSPR = 467,
    EXTSW = 986
  };
  unsigned opcode = field(word, 1, 10);
  int special = field(word, 11, 10) == 0x100   ? LR
                : field(word, 11, 10) == 0x120 ? CTR
                                               : NO_REGISTER;
  bool is_like_offset = opcode % 32 == 23;
  bool moves_base = is_like_offset ? opcode & 32 : opcode == LDUX || opcode == STDUX;
  const Transfer *kind = is_like_offset ? find_transfer(with_offset, 32 + opcode / 64 * 2)
                                        : find_transfer(with_index, opcode - 32 * moves_base);
  if (kind)
    transfer(word, code, kind, third_of(word), 0, moves_base, instruction);
  else if (opcode == TW && first_of(word) == 31)
    instruction->kind = INSTRUCTION_TRAP;
  else if (opcode == ADD)
    describe_sum(instruction, first_of(word), second_of(word), third_of(word), WORD_SIZE);
  else if (opcode == OR && first_of(word) == third_of(word))
    describe_offset(instruction, second_of(word), first_of(word), 0, WORD_SIZE);
  else if (opcode == MFSPR && special != NO_REGISTER)
    describe_offset(instruction, first_of(word), special, 0, WORD_SIZE);
  else if (opcode == MTSPR)
    describe_offset(instruction, special, first_of(word), 0, WORD_SIZE);
  else if (opcode == OR || opcode == EXTSW)
    describe_write(instruction, second_of(word));
  else if (opcode != CMP && opcode != CMPL)
    describe_unknown(word, instruction);
}

static void branch(uint32_t word, bool is_always, int source, uint64_t target,
                   Instruction *instruction) {
  bool links = word & 1;
  describe_branch(instruction,
                  links          ? INSTRUCTION_CALL
                  : !is_always   ? INSTRUCTION_OTHER
                  : source == LR ? INSTRUCTION_RETURN
                                 : INSTRUCTION_JUMP,
                  source, target);
  instruction->may_return = !links && !is_always && source == LR;
  if (links) describe_write(instruction, LR);
}

static bool decode(void *state G_GNUC_UNUSED, const Code *code, Instruction *instruction) {
  enum {
    CMPLI = 10,
    CMPI,
    ADDI = 14,
    ADDIS,
    BC,
    SC,
    B,
    TO_REGISTER,
    RLWIMI,
    RLD = 30,
    EXTENDED,
    LD = 58,
    STD = 62,
    BCLR = 16,
    BCCTR = 528,
    ALWAYS_BITS = 0x14,
    NOP = 0x60000000,
  };
  if (code->address % INSTRUCTION_SIZE || code->bytes.size < INSTRUCTION_SIZE) return false;
  uint32_t word = bytes_uint(code->bytes, 0, INSTRUCTION_SIZE);
  unsigned opcode = word >> 26;
  int64_t constant = signed_field(word, 0, 16);
  bool is_always = (first_of(word) & ALWAYS_BITS) == ALWAYS_BITS;
  const Transfer *kind = find_transfer(with_offset, opcode & ~1U);
  instruction->length = INSTRUCTION_SIZE;
  switch (opcode) {
    case CMPLI:
    case CMPI: break;
    case ADDI:
    case ADDIS:
      describe_offset(instruction, first_of(word), base_of(word),
                      constant * (opcode == ADDIS ? 0x10000 : 1), WORD_SIZE);
      break;
    case B:
      branch(word, true, NO_REGISTER, code->address + (signed_field(word, 0, 26) & ~3),
             instruction);
      break;
    case BC:
      branch(word, is_always, NO_REGISTER, code->address + (constant & ~3), instruction);
      break;
    case TO_REGISTER:
      if (field(word, 1, 10) == BCLR || field(word, 1, 10) == BCCTR)
        branch(word, is_always, field(word, 1, 10) == BCLR ? LR : CTR, 0, instruction);
      else if (field(word, 1, 5) == 2) /* addpcis */
        describe_write(instruction, first_of(word));
      break;
    case SC:
      instruction->written = 0x1ff9 | register_bit(CTR) | (word & 1 ? register_bit(LR) : 0);
      break;
    case RLWIMI ... RLD:
      if (word == NOP)
        instruction->kind = INSTRUCTION_PADDING;
      else
        describe_write(instruction, second_of(word));
      break;
    case EXTENDED: decode_extended(word, code, instruction); break;
    case LD:
    case STD:
      if (opcode == STD && word & 2)
        describe_unknown(word, instruction);
      else
        transfer(word, code, &with_index[opcode == STD ? 1 : word & 2], NO_REGISTER, constant & ~3,
                 word & 1, instruction);
      break;
    default:
      if (kind) transfer(word, code, kind, NO_REGISTER, constant, opcode & 1, instruction);
      /* A word of zeros starts the table that follows each function. */
      else if (!word)
        instruction->kind = INSTRUCTION_TRAP;
      else
        describe_unknown(word, instruction);
  }
  return true;
}

static char *spell(void *state G_GNUC_UNUSED, const Code *code) {
  return capstone_spell_once(EM_PPC64, code);
}

const InstructionSet instructions_ppc64le = {.decode = decode, .spell = spell};
