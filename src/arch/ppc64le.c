/* 64-bit little-endian PowerPC, which has the second ELF ABI. */
#include "ppc64le.h"

#include <elf.h>

#include "kernel.h"
#include "system_calls.h"

extern const Arch arch_ppc64le;

enum { SC = 0x44000002, SCV = 0x44000001, THREAD_POINTER_BIAS = 0x7000 };

static const char *const register_names[COUNT] = {
    "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10", "r11",
    "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23",
    "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31", "pc",  "lr",  "ctr"};

/* In the kernel's pt_regs. */
static const uint8_t slots[COUNT] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                     12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
                                     24, 25, 26, 27, 28, 29, 30, 31, 32, 36, 35};

static bool read_status(Bytes registers, CpuState *state) {
  enum { ORIG_R3 = 34 * WORD_SIZE };
  if (!take_registers(registers, slots, COUNT, &state->registers)) return false;
  uint64_t r13 = state->registers.value[R13];
  state->thread_pointer = r13 ? r13 - THREAD_POINTER_BIAS : 0;
  state->system_call_arguments[0] = bytes_uint(registers, ORIG_R3, WORD_SIZE);
  return true;
}

static void find_system_call(MemoryReader memory, CpuState *state) {
  const uint64_t *values = state->registers.value;
  if (is_around(memory, values[PC], SC, INSTRUCTION_SIZE) ||
      is_around(memory, values[PC], SCV, INSTRUCTION_SIZE))
    note_system_call(&arch_ppc64le, state, (int64_t)values[R0]);
}

static CallKind call_before(MemoryReader memory, uint64_t return_address, uint64_t *target) {
  return decode_call_before(instructions_ppc64le.decode, INSTRUCTION_SIZE, memory, return_address,
                            target);
}

static bool find_branch(Bytes code, uint64_t address, Range targets, size_t *at) {
  return decode_to_branch(instructions_ppc64le.decode, INSTRUCTION_SIZE, code, address, targets,
                          at);
}

/* The kernel's stub first drops the handler's frame; qemu's does not. */
static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  if (uint_at(memory, pc, INSTRUCTION_SIZE) == 0x38210080)
    pc += INSTRUCTION_SIZE; /* addi r1, r1, 128 */
  return uint_at(memory, pc, INSTRUCTION_SIZE) == 0x380000ac /* li r0, 172 */ &&
         uint_at(memory, pc + INSTRUCTION_SIZE, INSTRUCTION_SIZE) == SC;
}

enum { CONTEXT_REGISTERS = 232 };

/* The kernel's context has a pointer to its own registers. qemu's lies a little higher. */
static uint64_t find_context(MemoryReader memory, uint64_t sp) {
  enum { OF_KERNEL = 128, OF_QEMU = 144 };
  uint64_t registers = sp + OF_KERNEL + CONTEXT_REGISTERS;
  return sp + (word_at(memory, registers - WORD_SIZE) == registers ? OF_KERNEL : OF_QEMU);
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  return read_registers(memory, find_context(memory, sp) + CONTEXT_REGISTERS, slots, COUNT,
                        interrupted);
}

/* The context's size has grown with the kernel, so the siginfo is found by the two words before it:
 * a pointer to it, and one to the context. */
static uint64_t find_siginfo(MemoryReader memory, uint64_t sp) {
  enum { SMALLEST_CONTEXT = 1440, LARGEST_CONTEXTS = 3584 };
  uint64_t context = find_context(memory, sp);
  for (uint64_t at = context + SMALLEST_CONTEXT; at < context + LARGEST_CONTEXTS; at += WORD_SIZE)
    if (word_at(memory, at - 2 * WORD_SIZE) == at && word_at(memory, at - WORD_SIZE) == context)
      return at;
  return 0;
}

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  return trap_in_siginfo(memory, find_siginfo(memory, sp));
}

static const char *system_call_name(int64_t number) {
  return old_system_call_name(TABLE_PPC64, number);
}

const Arch arch_ppc64le = {
    .name = "ppc64le",
    .machine = EM_PPC64,
    .platform = {.word_size = WORD_SIZE},
    .register_count = COUNT,
    .register_names = register_names,
    .own_numbers = PC,
    .pc = PC,
    .sp = SP,
    .fp = SP,
    .link = LR,
    .entry_register = R12,
    .table_register = TOC,
    .table_bias = 0x8000,
    .table_section = ".got",
    .keeps_table = true,
    .arguments = {3, 4, 5, 6, 7, 8, 9, 10},
    .argument_count = 8,
    .stack_arguments = 96,
    .system_call_arguments = {3, 4, 5, 6},
    .result = R3,
    .callee_saved = 0xffffe000 | (uint64_t)1 << LR,
    .code_address_mask = UINT64_MAX,
    .red_zone = 288,
    .relative_relocation = R_PPC64_RELATIVE,
    .got_relocation = R_PPC64_ADDR64,
    .long_double_size = 16,
    .has_link_register = true,
    .chain = CHAIN_BACK,
    .return_slot = 2 * WORD_SIZE,
    .dtv_pointer_offset = -WORD_SIZE,
    .instructions = &instructions_ppc64le,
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
