/* s390x. Its floating-point registers are among the others, since a function that calls none may
 * save general ones there. */
#include "s390x.h"

#include <elf.h>
#include <signal.h>

#include "kernel.h"
#include "system_calls.h"

extern const Arch arch_s390x;

/* The kernel's records start alike: the status word, whose second half is the pc, the general
 * registers, and the access registers, of which the first two are the thread pointer. */
enum { RECORD_PC = 8, RECORD_GENERAL = 16, RECORD_ACCESS = 144, RECORD_REST = 208 };
enum { CALLERS_AREA = 160, FLOATS = 16, FLOATS_SIZE = (1 + FLOATS) * WORD_SIZE };

static const char *const register_names[COUNT] = {
    "r0",  "r1",  "r2",  "r3",  "r4",  "r5",  "r6", "r7",  "r8",  "r9",  "r10",
    "r11", "r12", "r13", "r14", "r15", "f0",  "f2", "f4",  "f6",  "f1",  "f3",
    "f5",  "f7",  "f8",  "f10", "f12", "f14", "f9", "f11", "f13", "f15", "pc"};

static bool take_record(Bytes record, Registers *registers) {
  registers_set(registers, PC, bytes_uint(record, RECORD_PC, WORD_SIZE));
  return take_registers(bytes_slice(record, RECORD_GENERAL, record.size), NULL, FIRST_FLOAT,
                        registers);
}

/* The floating-point registers follow their control word, in another order than DWARF's. */
static void take_floats(Bytes floats, Registers *registers) {
  static const uint8_t slots[FLOATS] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};
  for (unsigned i = 0; i < FLOATS && floats.size >= FLOATS_SIZE; i++)
    registers_set(registers, FIRST_FLOAT + i,
                  bytes_uint(floats, (1UL + slots[i]) * WORD_SIZE, WORD_SIZE));
}

static bool read_status(Bytes registers, CpuState *state) {
  state->thread_pointer = bytes_uint(registers, RECORD_ACCESS, WORD_SIZE);
  state->system_call_arguments[0] = bytes_uint(registers, RECORD_REST, WORD_SIZE);
  return take_record(registers, &state->registers);
}

static void read_note(uint32_t type, Bytes note, CpuState *state) {
  if (type == NT_FPREGSET) take_floats(note, &state->registers);
}

/* The number is in the instruction or, if that has 0, in r1. */
static void find_system_call(MemoryReader memory, CpuState *state) {
  const uint64_t *values = state->registers.value;
  uint64_t call = uint_at(memory, values[PC] - 2, 2);
  if (call >> 8 != SVC) call = uint_at(memory, values[PC], 2);
  if (call >> 8 == SVC)
    note_system_call(&arch_s390x, state, (int64_t)(call & 0xff ? call & 0xff : values[R1]));
}

static CallKind call_before(MemoryReader memory, uint64_t return_address, uint64_t *target) {
  return decode_call_before(instructions_s390x.decode, 2, memory, return_address, target);
}

static bool find_branch(Bytes code, uint64_t address, Range targets, size_t *at) {
  return decode_to_branch(instructions_s390x.decode, 2, code, address, targets, at);
}

static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  enum { SIGRETURN = SVC << 8 | 119, RT_SIGRETURN = SVC << 8 | 173 };
  uint64_t call = uint_at(memory, pc, 2);
  return call == SIGRETURN || call == RT_SIGRETURN;
}

enum {
  FRAME_INFO = CALLERS_AREA + 8,
  OLD_FRAME_RECORD = CALLERS_AREA + 16,
  FRAME_RECORD = FRAME_INFO + 168
};

/* A signal frame without a siginfo has a pointer to its registers in that place. */
static uint64_t find_siginfo(MemoryReader memory, uint64_t sp) {
  return word_at(memory, sp + FRAME_INFO) == sp + OLD_FRAME_RECORD ? 0 : sp + FRAME_INFO;
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  uint8_t saved[RECORD_REST + FLOATS_SIZE];
  Bytes record = {saved, sizeof saved, memory.platform};
  if (memory_read(memory, sp + (find_siginfo(memory, sp) ? FRAME_RECORD : OLD_FRAME_RECORD), saved,
                  sizeof saved))
    return false;
  take_floats(bytes_slice(record, RECORD_REST, FLOATS_SIZE), interrupted);
  return take_record(record, interrupted);
}

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  return trap_in_siginfo(memory, find_siginfo(memory, sp));
}

static const char *system_call_name(int64_t number) {
  return old_system_call_name(TABLE_S390X, number);
}

const Arch arch_s390x = {
    .name = "s390x",
    .machine = EM_S390,
    .platform = {.word_size = WORD_SIZE, .is_big_endian = true},
    .register_count = COUNT,
    .register_names = register_names,
    .own_numbers = FIRST_FLOAT,
    .pc = PC,
    .sp = SP,
    .fp = R11,
    .link = R14,
    .arguments = {2, 3, 4, 5, 6},
    .argument_count = 5,
    .stack_arguments = CALLERS_AREA,
    .system_call_arguments = {2, 3, 4, 5},
    .result = R2,
    .callee_saved = 0x7fc0,
    .fault_rounding = 0xfff,
    .code_address_mask = UINT64_MAX,
    .red_zone = 128,
    .breakpoint_advance = 4,
    .breakpoint_signal = SIGILL,
    .relative_relocation = R_390_RELATIVE,
    .got_relocation = R_390_GLOB_DAT,
    .widest_alignment = WORD_SIZE,
    .long_double_size = 16,
    .cfa_bias = CALLERS_AREA,
    .has_stale_locations = true,
    .has_link_register = true,
    .return_slot = R14 * WORD_SIZE,
    .tls_below_thread_pointer = true,
    .dtv_pointer_offset = WORD_SIZE,
    .instructions = &instructions_s390x,
    .read_note = read_note,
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
