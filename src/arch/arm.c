/* 32-bit Arm, with Thumb. A return address is odd if it leads to Thumb code; a pc never is. */
#include "arm.h"

#include <elf.h>
#include <signal.h>

#include "kernel.h"
#include "system_calls.h"

extern const Arch arch_arm;

enum { THUMB_FLAG = 0x20, SIGRETURN = 119, RT_SIGRETURN = 173, LAST_SIGNAL = 64 };
/* In the kernel's ucontext. */
enum { CONTEXT_TRAP = 20, CONTEXT_REGISTERS = 32, CONTEXT_FAULT_ADDRESS = 100 };
#define SVC 0xef000000U
#define THUMB_SVC 0xdf00U

static const char *const register_names[COUNT] = {"r0",  "r1", "r2", "r3", "r4",  "r5",
                                                  "r6",  "r7", "r8", "r9", "r10", "r11",
                                                  "r12", "sp", "lr", "pc", "cpsr"};

static bool read_status(Bytes registers, CpuState *state) {
  return take_registers(registers, NULL, COUNT, &state->registers);
}

static void find_system_call(MemoryReader memory, CpuState *state) {
  const uint64_t *values = state->registers.value;
  if (values[CPSR] & THUMB_FLAG ? is_around(memory, values[PC], THUMB_SVC, 2)
                                : is_around(memory, values[PC], SVC, 4))
    note_system_call(&arch_arm, state, (int64_t)values[R7]);
}

/* Where the four bytes at `address` lead if they are a direct call in either instruction set or,
 * with `or_jump`, a jump; else 0. */
static uint32_t direct_target(uint32_t word, uint32_t address, bool or_jump) {
  bool is_call = field(word, 30, 1);
  bool stays_thumb = field(word, 28, 1);
  if ((word & 0x8000f800) == 0x8000f000 && (is_call || (or_jump && stays_thumb))) {
    uint32_t sign = field(word, 10, 1);
    uint32_t offset = sign << 24 | !(field(word, 29, 1) ^ sign) << 23 |
                      !(field(word, 27, 1) ^ sign) << 22 | field(word, 0, 10) << 12 |
                      field(word, 16, 11) << 1;
    return (address + 4 + sign_extend(offset, 25)) & (stays_thumb ? ~0U : ~3U);
  }
  uint32_t target = address + 8 + signed_field(word, 0, 24) * 4;
  if (address % 4 || field(word, 25, 3) != 5) return 0;
  if (word >> 28 == 0xf) return target + 2 * field(word, 24, 1); /* blx */
  return field(word, 24, 1) || or_jump ? target : 0;
}

static CallKind call_before(MemoryReader memory, uint64_t return_address, uint64_t *target) {
  uint64_t word = 0;
  if (memory_read_uint(memory, return_address - 4, 4, &word)) return CALL_UNREADABLE;
  /* blx to a register, in Thumb and in Arm */
  if ((word >> 16 & 0xff87) == 0x4780 || (word & 0x0ffffff0) == 0x012fff30) return CALL_INDIRECT;
  *target = direct_target(word, return_address - 4, false);
  return *target ? CALL_DIRECT : CALL_NONE;
}

static bool find_branch(Bytes code, uint64_t address, Range targets, size_t *at) {
  for (*at += *at % 2; *at < code.size; *at += 2)
    if (range_contains(targets, direct_target(bytes_uint(code, *at, 4), address + *at, true)))
      return true;
  return false;
}

/* The number goes into r7, in one of three encodings, and then comes the call. */
static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  static const uint32_t numbers[] = {SIGRETURN, RT_SIGRETURN};
  uint64_t first = uint_at(memory, pc, 4);
  for (const uint32_t *number = numbers; number < numbers + G_N_ELEMENTS(numbers); number++)
    if (first == (THUMB_SVC << 16 | 0x2700 | *number) ||
        (first == (0xe3a07000 | *number) && uint_at(memory, pc + 7, 1) == SVC >> 24) ||
        (first == (0x0700f04f | *number << 16) && uint_at(memory, pc + 4, 2) == THUMB_SVC))
      return true;
  return false;
}

/* A signal frame without a siginfo starts with its context, whose flags are no signal's number. */
static uint64_t find_siginfo(MemoryReader memory, uint64_t sp) {
  return word_at(memory, sp) - 1 < LAST_SIGNAL ? sp : 0;
}

static uint64_t find_context(MemoryReader memory, uint64_t sp) {
  enum { SIGINFO_SIZE = 128 };
  return find_siginfo(memory, sp) ? sp + SIGINFO_SIZE : sp;
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  return read_registers(memory, find_context(memory, sp) + CONTEXT_REGISTERS, NULL, COUNT,
                        interrupted);
}

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  enum { PAGE_FAULT = 14 };
  uint64_t context = find_context(memory, sp);
  if (word_at(memory, context + CONTEXT_TRAP) != PAGE_FAULT)
    return trap_in_siginfo(memory, find_siginfo(memory, sp));
  return (Trap){SIGSEGV, true, word_at(memory, context + CONTEXT_FAULT_ADDRESS)};
}

static const char *system_call_name(int64_t number) {
  return old_system_call_name(TABLE_ARM, number);
}

const Arch arch_arm = {
    .name = "arm",
    .machine = EM_ARM,
    .platform = {.word_size = WORD_SIZE},
    .register_count = COUNT,
    .register_names = register_names,
    .own_numbers = CPSR,
    .pc = PC,
    .sp = SP,
    .fp = R7,
    .link = LR,
    .mode_register = CPSR,
    .mode_flag = THUMB_FLAG,
    .has_data_in_code = true,
    .arguments = {0, 1, 2, 3},
    .argument_count = 4,
    .system_call_arguments = {0, 1, 2, 3},
    .callee_saved = 0xff0 | 1 << LR,
    .misreported_by_libdw = 1 << R9,
    .code_address_mask = UINT32_MAX - 1,
    .red_zone = 128,
    .relative_relocation = R_ARM_RELATIVE,
    .got_relocation = R_ARM_GLOB_DAT,
    .thread_pointer_note = NT_ARM_TLS,
    .long_double_size = 8,
    .has_link_register = true,
    .has_exidx = true,
    .return_slot = -WORD_SIZE,
    .tls_gap = 2 * WORD_SIZE,
    .instructions = &instructions_arm,
    .read_status = read_status,
    .find_system_call = find_system_call,
    .call_before = call_before,
    .find_branch = find_branch,
    .is_signal_return = is_signal_return,
    .step_over_signal = step_over_signal,
    .find_siginfo = find_siginfo,
    .read_trap = read_trap,
    .system_call_name = system_call_name,
};
