#include <elf.h>
#include <glib.h>
#include <signal.h>

#include "aarch64.h"

#include "kernel.h"
#include "system_calls.h"

extern const Arch arch_aarch64;

enum { X0, X8 = 8, X19 = 19, FP = 29, LR, SP, PC, COUNT };
enum {
  /* In the kernel's rt_sigframe, which is what the stack pointer is at when a handler returns. */
  FRAME_FAULT_ADDRESS = 304,
  FRAME_REGISTERS = 312,
  FRAME_VECTOR_RECORD = 592,
};
#define CALLEE_SAVED ((((uint64_t)1 << SP) - 1) & ~(((uint64_t)1 << X19) - 1))
#define SVC 0xd4000001U
#define RET 0xd65f03c0U

static const char *const register_names[COUNT] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",  "pc"};

static uint32_t instruction_at(MemoryReader memory, uint64_t address) {
  return uint_at(memory, address, INSTRUCTION_SIZE);
}

static bool read_status(Bytes registers, CpuState *state) {
  return take_registers(registers, NULL, COUNT, &state->registers);
}

static bool find_branch(Bytes code, uint64_t address, Range targets, size_t *at) {
  for (*at += -*at % INSTRUCTION_SIZE; *at < code.size; *at += INSTRUCTION_SIZE) {
    uint64_t word = bytes_uint(code, *at, INSTRUCTION_SIZE);
    if ((word >> 26 & 0x1f) == 5 && /* b or bl */
        range_contains(targets, address + *at + sign_extend(word, 26) * INSTRUCTION_SIZE))
      return true;
  }
  return false;
}

static void find_system_call(MemoryReader memory, CpuState *state) {
  const uint64_t *values = state->registers.value;
  if (is_around(memory, values[PC], SVC, INSTRUCTION_SIZE))
    note_system_call(&arch_aarch64, state, (int64_t)values[X8]);
}

static CallKind call_before(MemoryReader memory, uint64_t return_address, uint64_t *target) {
  uint64_t word = 0;
  if (return_address % INSTRUCTION_SIZE) return CALL_NONE;
  if (memory_read_uint(memory, return_address - INSTRUCTION_SIZE, INSTRUCTION_SIZE, &word))
    return CALL_UNREADABLE;
  *target = return_address - INSTRUCTION_SIZE + sign_extend(word, 26) * INSTRUCTION_SIZE;
  if (word >> 26 == 0x25) return CALL_DIRECT; /* bl */
  return (word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT
                                           : CALL_NONE; /* blr, with or without a key */
}

static FrameState frame_state(MemoryReader memory, uint64_t function, uint64_t pc,
                              bool interrupted) {
  enum { PROLOGUE_REACH = 256 };
  if (interrupted && instruction_at(memory, pc) == RET) return FRAME_NOT_LINKED;
  if (!function || !instruction_at(memory, function)) return FRAME_UNKNOWN;
  for (uint64_t at = function; at < MIN(pc, function + PROLOGUE_REACH); at += INSTRUCTION_SIZE)
    if ((instruction_at(memory, at) & 0xffc003ff) == 0x910003fd)
      return FRAME_LINKED; /* add x29, sp, #N */
  return FRAME_NOT_LINKED;
}

static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  return instruction_at(memory, pc) == 0xd2801168 /* mov x8, #139 */ &&
         instruction_at(memory, pc + INSTRUCTION_SIZE) == SVC;
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  return read_registers(memory, sp + FRAME_REGISTERS, NULL, COUNT, interrupted);
}

static uint64_t find_siginfo(MemoryReader memory G_GNUC_UNUSED, uint64_t sp) { return sp; }

static uint64_t signal_vector_area(MemoryReader memory, uint64_t sp) {
  enum { FPSIMD_MAGIC = 0x46508001, HEADER_SIZE = 16 };
  return instruction_at(memory, sp + FRAME_VECTOR_RECORD) == FPSIMD_MAGIC
             ? sp + FRAME_VECTOR_RECORD + HEADER_SIZE
             : 0;
}

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  Trap trap = {.signal = SIGSEGV};
  trap.has_address = !memory_read_words(memory, sp + FRAME_FAULT_ADDRESS, &trap.address, 1);
  return trap.has_address ? trap : (Trap){0};
}

const Arch arch_aarch64 = {
    .name = "aarch64",
    .machine = EM_AARCH64,
    .platform = {.word_size = WORD_SIZE},
    .register_count = COUNT,
    .register_names = register_names,
    .pc = PC,
    .sp = SP,
    .fp = FP,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_count = 8,
    .system_call_arguments = {0, 1, 2, 3},
    .result = X0,
    .callee_saved = CALLEE_SAVED,
    .code_address_mask = ((uint64_t)1 << 48) - 1,
    .canonical_bits = 49,
    .red_zone = 128, /* the ABI has none, but those who minimise cores keep as much as on x86-64 */
    .relative_relocation = R_AARCH64_RELATIVE,
    .got_relocation = R_AARCH64_GLOB_DAT,
    .data_relocations = {{R_AARCH64_ABS64, 8, false},
                         {R_AARCH64_ABS32, 4, false},
                         {R_AARCH64_PREL64, 8, true},
                         {R_AARCH64_PREL32, 4, true}},
    .thread_pointer_note = NT_ARM_TLS,
    .signature_mask_note = NT_ARM_PAC_MASK,
    .long_double_size = 16,
    .has_link_register = true,
    .link = LR,
    .chain = CHAIN_FLOATING,
    .return_slot = -WORD_SIZE,
    .tls_gap = 2 * WORD_SIZE,
    .first_vector_register = 64,
    .vector_register_count = 32,
    .read_status = read_status,
    .find_system_call = find_system_call,
    .call_before = call_before,
    .frame_state = frame_state,
    .find_siginfo = find_siginfo,
    .is_signal_return = is_signal_return,
    .step_over_signal = step_over_signal,
    .signal_vector_area = signal_vector_area,
    .read_trap = read_trap,
    .instructions = &instructions_aarch64,
    .system_call_name = generic_system_call_name,
    .find_branch = find_branch,
};
