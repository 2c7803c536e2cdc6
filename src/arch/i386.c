#include <elf.h>
#include <signal.h>

#include "kernel.h"
#include "system_calls.h"
#include "x86.h"

extern const Arch arch_i386;

enum { WORD_SIZE = 4, COUNT = EIP + 1, INT_80 = 0x80cd };
/* From the stack pointer at the stub. A handler that wants no siginfo gets an older frame. */
enum { OLD_CONTEXT = 4, INFO_POINTER = 4, INFO = 12, CONTEXT = 160 };

static const char *const register_names[COUNT] = {"eax", "ecx", "edx", "ebx", "esp",
                                                  "ebp", "esi", "edi", "eip"};

static bool read_status(Bytes registers, CpuState *state) {
  enum { ORIG_EAX = 11 * WORD_SIZE };
  static const uint8_t slots[COUNT] = {6, 1, 2, 0, 15, 5, 3, 4, 12};
  state->system_call = (int32_t)bytes_uint(registers, ORIG_EAX, WORD_SIZE);
  return take_registers(registers, slots, COUNT, &state->registers);
}

/* The C library puts a thread's record in the first of its segments. */
static void read_note(uint32_t type, Bytes note, CpuState *state) {
  if (type == NT_386_TLS) state->thread_pointer = bytes_uint(note, WORD_SIZE, WORD_SIZE);
}

/* qemu gives eax as the number, in a call or not. Every way into the kernel returns after an int.
 */
static void find_system_call(MemoryReader memory, CpuState *state) {
  int64_t result = (int32_t)state->registers.value[EAX];
  int64_t number = state->system_call;
  state->system_call = -1;
  if (number < 0 ||
      (number == result && uint_at(memory, state->registers.value[EIP] - 2, 2) != INT_80))
    return;
  note_system_call(&arch_i386, state, number);
  /* What looks like call 0 in a core of qemu's is the result of one that has succeeded. */
  if (number != result || !number)
    state->is_blocked = is_interruption(result) || is_cut_short(&arch_i386, memory, state, result);
}

static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  /* pop %eax; mov $119,%eax; int $0x80, or mov $173,%eax; int $0x80 */
  uint64_t code = uint_at(memory, pc, 8);
  return code == 0x80cd00000077b858 || low_bytes(code, 7) == 0x80cd000000adb8;
}

static uint64_t find_siginfo(MemoryReader memory, uint64_t sp) {
  return word_at(memory, sp + INFO_POINTER) == sp + INFO ? sp + INFO : 0;
}

static uint64_t find_context(MemoryReader memory, uint64_t sp) {
  return sp + (find_siginfo(memory, sp) ? CONTEXT : OLD_CONTEXT);
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  static const uint8_t slots[COUNT] = {11, 10, 9, 8, 7, 6, 5, 4, 14};
  return read_registers(memory, find_context(memory, sp), slots, COUNT, interrupted);
}

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  enum { NUMBER = 12 * WORD_SIZE, ADDRESS = 21 * WORD_SIZE };
  uint64_t context = find_context(memory, sp);
  return x86_trap(word_at(memory, context + NUMBER), word_at(memory, context + ADDRESS));
}

static const char *system_call_name(int64_t number) {
  return old_system_call_name(TABLE_I386, number);
}

const Arch arch_i386 = {
    .name = "i386",
    .machine = EM_386,
    .platform = {.word_size = WORD_SIZE},
    .register_count = COUNT,
    .register_names = register_names,
    .pc = EIP,
    .sp = ESP,
    .fp = EBP,
    .table_register = EBX,
    .table_section = ".got.plt",
    .system_call_arguments = {EBX, ECX, EDX, ESI},
    .result = EAX,
    .callee_saved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
    .code_address_mask = UINT32_MAX,
    .red_zone = 128,
    .breakpoint_advance = 1,
    .breakpoint_signal = SIGTRAP,
    .relative_relocation = R_386_RELATIVE,
    .got_relocation = R_386_GLOB_DAT,
    .widest_alignment = WORD_SIZE,
    .long_double_size = 12,
    .long_double_is_x87 = true,
    .chain = CHAIN_PUSHED,
    .return_slot = -WORD_SIZE,
    .tls_below_thread_pointer = true,
    .dtv_pointer_offset = WORD_SIZE,
    .instructions = &instructions_x86,
    .read_status = read_status,
    .read_note = read_note,
    .find_system_call = find_system_call,
    .call_before = x86_call_before,
    .find_branch = x86_find_branch,
    .frame_state = x86_frame_state,
    .is_signal_return = is_signal_return,
    .step_over_signal = step_over_signal,
    .find_siginfo = find_siginfo,
    .read_trap = read_trap,
    .system_call_name = system_call_name,
};
