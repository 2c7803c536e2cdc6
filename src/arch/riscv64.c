#include "riscv64.h"

#include <elf.h>

#include "kernel.h"
#include "system_calls.h"

extern const Arch arch_riscv64;

const char *const riscv64_register_names[COUNT] = {
    "pc", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
    "a1", "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};

static bool read_status(Bytes registers, CpuState *state) {
  state->thread_pointer = bytes_uint(registers, TP * WORD_SIZE, WORD_SIZE);
  return take_registers(registers, NULL, COUNT, &state->registers);
}

static void find_system_call(MemoryReader memory, CpuState *state) {
  const uint64_t *values = state->registers.value;
  if (is_around(memory, values[PC], ECALL, 4))
    note_system_call(&arch_riscv64, state, (int64_t)values[A7]);
}

static CallKind call_before(MemoryReader memory, uint64_t return_address, uint64_t *target) {
  return decode_call_before(instructions_riscv64.decode, 2, memory, return_address, target);
}

static bool find_branch(Bytes code, uint64_t address, Range targets, size_t *at) {
  return decode_to_branch(instructions_riscv64.decode, 2, code, address, targets, at);
}

static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  return uint_at(memory, pc, 4) == 0x08b00893 /* li a7, 139 */ &&
         uint_at(memory, pc + 4, 4) == ECALL;
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  enum { FRAME_REGISTERS = 304 };
  return read_registers(memory, sp + FRAME_REGISTERS, NULL, COUNT, interrupted);
}

static uint64_t find_siginfo(MemoryReader memory G_GNUC_UNUSED, uint64_t sp) { return sp; }

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  return trap_in_siginfo(memory, find_siginfo(memory, sp));
}

const Arch arch_riscv64 = {
    .name = "riscv64",
    .machine = EM_RISCV,
    .platform = {.word_size = WORD_SIZE},
    .register_count = COUNT,
    .register_names = riscv64_register_names,
    .pc = PC,
    .sp = SP,
    .fp = S0,
    .link = RA,
    .arguments = {10, 11, 12, 13, 14, 15, 16, 17},
    .argument_count = 8,
    .system_call_arguments = {10, 11, 12, 13},
    .result = A0,
    .callee_saved = 0x0ffc031a,   /* ra, gp, tp and s0 to s11 */
    .misreported_by_libdw = 0x18, /* gp and tp */
    .code_address_mask = UINT64_MAX,
    .red_zone = 128,
    .relative_relocation = R_RISCV_RELATIVE,
    .got_relocation = R_RISCV_64,
    .long_double_size = 16,
    .has_link_register = true,
    .return_slot = -WORD_SIZE,
    .dtv_pointer_offset = -2 * WORD_SIZE,
    .instructions = &instructions_riscv64,
    .read_status = read_status,
    .find_system_call = find_system_call,
    .call_before = call_before,
    .find_branch = find_branch,
    .is_signal_return = is_signal_return,
    .step_over_signal = step_over_signal,
    .find_siginfo = find_siginfo,
    .read_trap = read_trap,
    .system_call_name = generic_system_call_name,
};
