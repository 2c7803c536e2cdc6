/* s390x's common loads, stores, moves and branches. Any other instruction may write any register
 * but the stack pointer. */
#include <elf.h>

#include "capstone.h"
#include "s390x.h"

/* Where an instruction has its address: with an index or not and a short or long offset, or as a
 * distance from itself. The last has a length, and a second address that it reads. */
typedef enum { RX, RXY, RS, RSY, RIL, SS } Format;
/* What it does with the register that it names first. */
typedef enum { STORES, LOADS, CHANGES, WRITES_OTHER, READS_OTHER } Use;

/* clang-format off */
static const struct Transfer {
  uint16_t opcode;
  uint8_t format, use, size;
} transfers[] = {
    {0x40, RX, STORES, 2}, {0x42, RX, STORES, 1}, {0x43, RX, CHANGES, 1}, {0x48, RX, CHANGES, 2},
    {0x50, RX, STORES, 4}, {0x54, RX, CHANGES, 4}, {0x55, RX, READS_OTHER, 4},
    {0x56, RX, CHANGES, 4}, {0x57, RX, CHANGES, 4}, {0x58, RX, CHANGES, 4},
    {0x59, RX, READS_OTHER, 4}, {0x5a, RX, CHANGES, 4}, {0x5b, RX, CHANGES, 4},
    {0x60, RX, WRITES_OTHER, 8}, {0x68, RX, READS_OTHER, 8}, {0x70, RX, WRITES_OTHER, 4},
    {0x71, RX, CHANGES, 4}, {0x78, RX, READS_OTHER, 4}, {0x91, RS, READS_OTHER, 1},
    {0x92, RS, WRITES_OTHER, 1}, {0x95, RS, READS_OTHER, 1}, {0xbf, RS, CHANGES, 4},
    {0xc408, RIL, LOADS, 8}, {0xc40b, RIL, STORES, 8}, {0xc40c, RIL, CHANGES, 4},
    {0xc40d, RIL, CHANGES, 4}, {0xc40e, RIL, LOADS, 4}, {0xc40f, RIL, STORES, 4},
    {0xd2, SS, WRITES_OTHER, 0}, {0xd5, SS, READS_OTHER, 0}, {0xd7, SS, WRITES_OTHER, 0},
    {0xe302, RXY, LOADS, 8}, {0xe304, RXY, LOADS, 8}, {0xe308, RXY, CHANGES, 8},
    {0xe309, RXY, CHANGES, 8}, {0xe312, RXY, CHANGES, 4}, {0xe314, RXY, CHANGES, 4},
    {0xe315, RXY, CHANGES, 2}, {0xe316, RXY, LOADS, 4}, {0xe320, RXY, READS_OTHER, 8},
    {0xe321, RXY, READS_OTHER, 8}, {0xe324, RXY, STORES, 8}, {0xe350, RXY, STORES, 4},
    {0xe358, RXY, CHANGES, 4}, {0xe372, RXY, STORES, 1}, {0xe376, RXY, CHANGES, 1},
    {0xe377, RXY, CHANGES, 1}, {0xe390, RXY, LOADS, 1}, {0xe391, RXY, LOADS, 2},
    {0xe394, RXY, CHANGES, 1}, {0xe395, RXY, CHANGES, 2}, {0xe544, RS, WRITES_OTHER, 2},
    {0xe548, RS, WRITES_OTHER, 8}, {0xe54c, RS, WRITES_OTHER, 4}, {0xe558, RS, READS_OTHER, 8},
    {0xe55c, RS, READS_OTHER, 4}, {0xe706, RX, READS_OTHER, 16}, {0xe70e, RX, WRITES_OTHER, 16},
    {0xeb52, RSY, WRITES_OTHER, 1}, {0xeb6a, RSY, WRITES_OTHER, 4}, {0xeb7a, RSY, WRITES_OTHER, 8}};
/* clang-format on */

/* `word` has the instruction's first byte in bits 40 to 47, whatever its length. */
static int nibble(uint64_t word, unsigned index) { return (int)field(word, 44 - 4 * index, 4); }

/* In an address, r0 stands for zero. */
static int part_of_address(uint64_t word, unsigned index) {
  return nibble(word, index) ? nibble(word, index) : NO_REGISTER;
}

static unsigned opcode_of(uint64_t word) {
  unsigned first = word >> 40;
  switch (first) {
    case 0xa5:
    case 0xa7:
    case 0xc0 ... 0xc6: return first << 8 | nibble(word, 3);
    case 0xb2:
    case 0xb3:
    case 0xb9:
    case 0xe5: return word >> 32;
    case 0xe3:
    case 0xe7:
    case 0xeb ... 0xed: return first << 8 | field(word, 0, 8);
    default: return first;
  }
}

static MemoryOperand place_of(uint64_t word, Format format, uint64_t address) {
  if (format == RIL)
    return (MemoryOperand){NO_REGISTER, NO_REGISTER,
                           .displacement = address + 2 * signed_field(word, 0, 32)};
  int base = part_of_address(word, 4);
  int index = format <= RXY ? part_of_address(word, 3) : NO_REGISTER;
  int64_t high = format == RXY || format == RSY ? signed_field(word, 8, 8) : 0;
  return (MemoryOperand){base == NO_REGISTER ? index : base, base == NO_REGISTER ? base : index,
                         .displacement = high * 4096 + field(word, 16, 12)};
}

static bool decode_transfer(uint64_t word, const Code *code, Instruction *instruction) {
  static const Access accesses[] = {ACCESS_STORE, ACCESS_LOAD, ACCESS_OTHER_LOAD, ACCESS_STORE,
                                    ACCESS_OTHER_LOAD};
  unsigned opcode = opcode_of(word);
  for (const struct Transfer *kind = transfers; kind < transfers + G_N_ELEMENTS(transfers);
       kind++) {
    if (kind->opcode != opcode) continue;
    MemoryOperand place = place_of(word, kind->format, code->address);
    MemoryOperand second = place_of(word << 16, RS, 0);
    place.size = second.size = kind->format == SS ? field(word, 32, 8) + 1 : kind->size;
    describe_access(instruction, code, accesses[kind->use],
                    kind->use <= CHANGES ? nibble(word, 2) : NO_REGISTER, place);
    if (kind->format == SS)
      describe_access(instruction, code, ACCESS_OTHER_LOAD, NO_REGISTER, second);
    return true;
  }
  return false;
}

/* stmg and lmg, of the registers from the first to the second. */
static void decode_range(uint64_t word, const Code *code, Access access, Instruction *instruction) {
  int first = nibble(word, 2);
  int last = nibble(word, 3);
  MemoryOperand place = place_of(word, RSY, 0);
  place.size = (((last - first) & 15) + 1) * WORD_SIZE;
  describe_access(instruction, code, access, NO_REGISTER, place);
  if (first <= last) instruction->transferred = register_bit(last + 1) - register_bit(first);
  if (access != ACCESS_STORE)
    instruction->written = first <= last ? instruction->transferred : UINT16_MAX;
}

static void decode_address(uint64_t word, Format format, uint64_t address,
                           Instruction *instruction) {
  MemoryOperand place = place_of(word, format, address);
  if (place.index == NO_REGISTER)
    describe_offset(instruction, nibble(word, 2), place.base, place.displacement, WORD_SIZE);
  else if (!place.displacement)
    describe_sum(instruction, nibble(word, 2), place.base, place.index, WORD_SIZE);
  else
    describe_write(instruction, nibble(word, 2));
}

/* A jump into its own second half is how compilers trap. */
static void branch(int mask, int source, uint64_t target, Instruction *instruction) {
  enum { ALL_CONDITIONS = 15 };
  instruction->may_return = mask && mask != ALL_CONDITIONS && source == R14;
  if (!mask || (!target && source == NO_REGISTER))
    instruction->kind = INSTRUCTION_PADDING;
  else if (mask == ALL_CONDITIONS && target == instruction->address + 2)
    instruction->kind = INSTRUCTION_TRAP;
  else
    describe_branch(instruction,
                    mask != ALL_CONDITIONS ? INSTRUCTION_OTHER
                    : source == R14        ? INSTRUCTION_RETURN
                                           : INSTRUCTION_JUMP,
                    source, target);
}

static void decode_other(uint64_t word, const Code *code, Instruction *instruction) {
  int first = nibble(word, 2);
  int64_t constant = signed_field(word, 16, 16);
  uint64_t near = code->address + 2 * constant;
  uint64_t far = code->address + 2 * signed_field(word, 0, 32);
  switch (opcode_of(word)) {
    case 0x07: branch(first, part_of_address(word, 3), 0, instruction); break; /* bcr */
    case 0xa704: branch(first, NO_REGISTER, near, instruction); break;         /* brc */
    case 0xc004: branch(first, NO_REGISTER, far, instruction); break;          /* brcl */
    case 0x0d:                                                                 /* basr */
      if (nibble(word, 3)) describe_branch(instruction, INSTRUCTION_CALL, nibble(word, 3), 0);
      describe_write(instruction, first);
      break;
    case 0xa705: /* bras */
    case 0xc005: /* brasl */
      describe_branch(instruction, first == R14 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, NO_REGISTER,
                      instruction->length == 4 ? near : far);
      describe_write(instruction, first);
      break;
    case 0x84 ... 0x85:
    case 0xa706 ... 0xa707:
    case 0xec44 ... 0xec45:
      describe_write(instruction, first);
      G_GNUC_FALLTHROUGH; /* count and branch */
    case 0xec64 ... 0xec65:
    case 0xec76 ... 0xec77:
    case 0xec7c ... 0xec7f: instruction->branch_target = near; break; /* compare and branch */
    case 0x41: decode_address(word, RX, 0, instruction); break;       /* la */
    case 0xe371: decode_address(word, RXY, 0, instruction); break;    /* lay */
    case 0xc000: decode_address(word, RIL, code->address, instruction); break; /* larl */
    case 0xa709:
      describe_offset(instruction, first, NO_REGISTER, constant, WORD_SIZE);
      break;                                                                             /* lghi */
    case 0xa70b: describe_offset(instruction, first, first, constant, WORD_SIZE); break; /* aghi */
    case 0xecd9:
      describe_offset(instruction, first, nibble(word, 3), constant, WORD_SIZE);
      break;     /* aghik */
    case 0xb902: /* ltgr */
    case 0xb904:
      describe_offset(instruction, nibble(word, 6), nibble(word, 7), 0, WORD_SIZE);
      break; /* lgr */
    case 0xb908:
      describe_sum(instruction, nibble(word, 6), nibble(word, 6), nibble(word, 7), WORD_SIZE);
      break;       /* agr */
    case 0xb3c1:   /* ldgr */
    case 0xb3cd: { /* lgdr */
      bool saves = opcode_of(word) == 0xb3c1;
      int general = nibble(word, saves ? 7 : 6);
      int other = nibble(word, saves ? 6 : 7);
      other = FIRST_FLOAT + (other & 8) + (other & 1) * 4 + (other & 7) / 2;
      describe_offset(instruction, saves ? other : general, saves ? general : other, 0, WORD_SIZE);
      break;
    }
    case 0xeb24: decode_range(word, code, ACCESS_STORE, instruction); break;
    case 0xeb04: decode_range(word, code, ACCESS_OTHER_LOAD, instruction); break;
    case 0x10 ... 0x1b:
    case 0x88 ... 0x8b:
    case 0xa500 ... 0xa50f:
    case 0xa708:
    case 0xa70a:
    case 0xc008 ... 0xc00f:
    case 0xeb0a ... 0xeb0d:
    case 0xec55:
    case 0xecd8: describe_write(instruction, first); break; /* arithmetic */
    case 0xb909:
    case 0xb914 ... 0xb917:
    case 0xb9e2 ... 0xb9fb: describe_write(instruction, nibble(word, 6)); break;
    case 0xa700 ... 0xa703:
    case 0xa70e ... 0xa70f:
    case 0xb920 ... 0xb921: break; /* comparisons */
    case SVC: describe_write(instruction, R2); break;
    default: instruction->written = register_bit(R14) - 1; instruction->may_access_more = true;
  }
}

static bool decode(void *state G_GNUC_UNUSED, const Code *code, Instruction *instruction) {
  static const uint8_t lengths[] = {2, 4, 4, 6};
  instruction->length = lengths[bytes_uint(code->bytes, 0, 1) >> 6];
  if (code->address % 2 || code->bytes.size < instruction->length) return false;
  uint64_t word = bytes_uint(code->bytes, 0, instruction->length) << 8 * (6 - instruction->length);
  if (!decode_transfer(word, code, instruction)) decode_other(word, code, instruction);
  return true;
}

static char *spell(void *state G_GNUC_UNUSED, const Code *code) {
  return capstone_spell_once(EM_S390, code);
}

const InstructionSet instructions_s390x = {.decode = decode, .spell = spell};
