/* Instructions that the CPU at hand need not have, and the emulator against C's own arithmetic. */
#include <elf.h>

#include "coreinspect/arch/instruction.h"
#include "properties.h"

enum { CODE = 0x1000, RDI = 5 };

static Absence read_code(const void *source, uint64_t address, void *buffer, size_t size) {
  Bytes bytes = bytes_slice(*(const Bytes *)source, address - CODE, size);
  if (!bytes.data || bytes.size != size) return ABSENT_UNMAPPED;
  memcpy(buffer, bytes.data, size);
  return PRESENT;
}

#define CODE_OF(text) \
  { .data = (const uint8_t *)(text), .size = sizeof(text) - 1 }

static void current_instructions_have_their_accesses(GRand *random) {
  static const struct {
    Bytes code;
    int64_t displacement;
    unsigned size;
    bool is_write;
  } known[] = {
      {CODE_OF("\x62\xf3\x7d\x20\x3f\x07\x00"), 0, 32, false}, /* vpcmpeqb (%rdi),%ymm16,%k0 */
      {CODE_OF("\x62\xe1\xfe\x48\x7f\x47\x01"), 64, 64, true}, /* vmovdqu64 %zmm16,64(%rdi) */
      {CODE_OF("\x62\xe1\x7f\x29\x7f\x07"), 0, 32, true},      /* vmovdqu8 %ymm16,(%rdi){%k1} */
      {CODE_OF("\x62\xf1\x7c\x58\x58\x47\x02"), 8, 4, false},  /* vaddps 8(%rdi){1to16},... */
      {CODE_OF("\xc5\xfd\x74\x0f"), 0, 32, false},             /* vpcmpeqb (%rdi),%ymm0,%ymm1 */
      {CODE_OF("\xf3\xaa"), 0, 1, true},                       /* rep stosb */
      {CODE_OF("\xdb\x7f\xf0"), -16, 10, true},                /* fstpt -16(%rdi) */
  };
  g_autoptr(Decoder) decoder = decoder_create(arch_find(EM_X86_64, LITTLE_64));
  for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
    Instruction instruction;
    g_assert_true(decoder_decode(decoder, (MemoryReader){&known[i].code, read_code, LITTLE_64},
                                 CODE, &instruction));
    g_assert_cmpuint(instruction.length, ==, known[i].code.size);
    g_assert_cmpint(instruction.memory[0].is_write, ==, known[i].is_write);
    Registers registers = {0};
    registers_set(&registers, RDI, random_word(random));
    uint64_t start = registers.value[RDI] + known[i].displacement;
    for (int64_t at = -1; at <= known[i].size; at++)
      g_assert_cmpint(instruction_may_access(&instruction, &registers, 0, start + at), ==,
                      at >= 0 && at < known[i].size);
  }
}

static uint64_t emulate(uint16_t machine, Bytes code, uint64_t argument) {
  uint64_t result = 0;
  g_assert_true(emulate_call(arch_find(machine, LITTLE_64),
                             (MemoryReader){&code, read_code, LITTLE_64}, 0, CODE, argument,
                             &result));
  return result;
}

static void conditions_hold_as_in_c(GRand *random) {
  uint32_t right = g_rand_int_range(random, 0, 4096);
  uint32_t edge = g_rand_boolean(random) ? right : INT32_MAX;
  uint32_t left =
      g_rand_boolean(random) ? g_rand_int(random) : edge + g_rand_int_range(random, -2, 3);
  int32_t difference = 0;
  const struct {
    uint8_t x86, arm;
    bool holds;
  } conditions[] = {
      {0, 6, __builtin_sub_overflow((int32_t)left, (int32_t)right, &difference)},
      {2, 3, left < right},
      {4, 0, left == right},
      {6, 9, left <= right},
      {8, 4, (left - right) >> 31},
      {12, 11, (int32_t)left < (int32_t)right},
      {14, 13, (int32_t)left <= (int32_t)right},
  };
  for (size_t i = 0; i < 2 * G_N_ELEMENTS(conditions); i++) {
    bool is_negated = i % 2;
    /* xor %eax,%eax; cmp $right,%edi; setCC %al; ret */
    const uint8_t x86[] = {
        0x31,       0xc0, 0x81, 0xff, right,
        right >> 8, 0,    0,    0x0f, 0x90 | (conditions[i / 2].x86 ^ is_negated),
        0xc0,       0xc3};
    /* cmp w0,#right; mov x1,#1; csel x0,x1,xzr,CC; ret */
    const uint32_t arm[] = {GUINT32_TO_LE(0x7100001f | right << 10), GUINT32_TO_LE(0xd2800021),
                            GUINT32_TO_LE(0x9a9f0020 | (conditions[i / 2].arm ^ is_negated) << 12),
                            GUINT32_TO_LE(0xd65f03c0)};
    bool expected = conditions[i / 2].holds != is_negated;
    g_assert_cmpuint(emulate(EM_X86_64, bytes_of(x86, sizeof x86), left), ==, expected);
    g_assert_cmpuint(emulate(EM_AARCH64, bytes_of(arm, sizeof arm), left), ==, expected);
  }
}

void add_instruction_properties(void) {
  add_property("/instructions/current-instructions-have-their-accesses",
               current_instructions_have_their_accesses, 5);
  add_property("/instructions/conditions-hold-as-in-c", conditions_hold_as_in_c, 200);
}
