#include <elf.h>
#include <glib.h>
#include <signal.h>

#include "kernel.h"
#include "system_calls.h"
#include "x86.h"

extern const Arch arch_x86_64;

enum { WORD_SIZE = 8, COUNT = RIP + 1 };
enum {
  CALLEE_SAVED = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
  FXSAVE_XMM_OFFSET = 160,
  /* In the kernel's ucontext, which is what the stack pointer is at when a handler returns. */
  UCONTEXT_REGISTERS = 40,
  UCONTEXT_TRAP = 192,
  UCONTEXT_FXSAVE_POINTER = 224,
  UCONTEXT_SIZE = 304,
};

static const char *const register_names[COUNT] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi",
                                                  "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                                  "r12", "r13", "r14", "r15", "rip"};

static bool read_status(Bytes registers, CpuState *state) {
  enum { ORIG_RAX_SLOT = 15, FS_BASE_SLOT = 21, SLOTS = 27 };
  static const uint8_t slot_of[COUNT] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16};
  if (registers.size < SLOTS * WORD_SIZE) return false;
  take_registers(registers, slot_of, COUNT, &state->registers);
  state->thread_pointer = bytes_uint(registers, FS_BASE_SLOT * WORD_SIZE, WORD_SIZE);
  note_system_call(&arch_x86_64, state,
                   (int64_t)bytes_uint(registers, ORIG_RAX_SLOT * WORD_SIZE, WORD_SIZE));
  /* The core's own signal has interrupted the call, which is set to fail or to restart. */
  state->is_blocked =
      state->system_call >= 0 && is_interruption((int64_t)state->registers.value[RAX]);
  return true;
}

static void find_system_call(MemoryReader memory, CpuState *state) {
  state->is_blocked |=
      is_cut_short(&arch_x86_64, memory, state, (int64_t)state->registers.value[RAX]);
}

static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  /* mov $15,%rax; syscall */
  static const uint8_t stub[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
  uint8_t code[sizeof stub];
  return !memory_read(memory, pc, code, sizeof code) && memcmp(code, stub, sizeof stub) == 0;
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  static const uint8_t slots[COUNT] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16};
  return read_registers(memory, sp + UCONTEXT_REGISTERS, slots, COUNT, interrupted);
}

static uint64_t signal_vector_area(MemoryReader memory, uint64_t sp) {
  uint64_t area = 0;
  if (memory_read_words(memory, sp + UCONTEXT_FXSAVE_POINTER, &area, 1) || !area) return 0;
  return area + FXSAVE_XMM_OFFSET;
}

static uint64_t find_siginfo(MemoryReader memory G_GNUC_UNUSED, uint64_t sp) {
  return sp + UCONTEXT_SIZE;
}

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  enum { ERROR, NUMBER, OLD_MASK, ADDRESS, FIELDS };
  uint64_t saved[FIELDS];
  if (memory_read_words(memory, sp + UCONTEXT_TRAP, saved, FIELDS)) return (Trap){0};
  return x86_trap(saved[NUMBER], saved[ADDRESS]);
}

/* A va_list has two offsets, where the arguments on the stack go on, and where the others are. */
static uint64_t find_saved_arguments(Bytes frame, uint64_t address) {
  enum { REGISTERS_SIZE = 48, VECTORS_END = 176, STACK_REACH = 128 };
  uint64_t found = 0;
  for (size_t at = 0; at + 3 * WORD_SIZE <= frame.size; at += WORD_SIZE) {
    uint64_t saved = bytes_uint(frame, at + 2 * WORD_SIZE, WORD_SIZE);
    if (bytes_uint(frame, at, 4) > REGISTERS_SIZE || bytes_uint(frame, at + 4, 4) > VECTORS_END ||
        bytes_uint(frame, at + WORD_SIZE, WORD_SIZE) - address - frame.size > STACK_REACH ||
        saved - address >= frame.size)
      continue;
    /* One of them was left by an earlier call. */
    if (found && found != saved) return 0;
    found = saved;
  }
  return found;
}

const Arch arch_x86_64 = {
    .name = "x86_64",
    .machine = EM_X86_64,
    .platform = {.word_size = WORD_SIZE},
    .register_count = COUNT,
    .register_names = register_names,
    .pc = RIP,
    .sp = RSP,
    .fp = RBP,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .argument_count = 6,
    .system_call_arguments = {RDI, RSI, RDX, R10},
    .result = RAX,
    .code_address_mask = UINT64_MAX,
    .canonical_bits = 49,
    .red_zone = 128,
    .breakpoint_advance = 1,
    .breakpoint_signal = SIGTRAP,
    .relative_relocation = R_X86_64_RELATIVE,
    .got_relocation = R_X86_64_GLOB_DAT,
    .data_relocations = {{R_X86_64_64, 8, false},
                         {R_X86_64_32, 4, false},
                         {R_X86_64_32S, 4, false},
                         {R_X86_64_PC64, 8, true},
                         {R_X86_64_PC32, 4, true}},
    .long_double_size = 16,
    .long_double_is_x87 = true,
    .callee_saved = CALLEE_SAVED,
    .misreported_by_libdw = 1 << RBX,
    .first_vector_register = 17,
    .vector_register_count = 16,
    .vector_area_offset = FXSAVE_XMM_OFFSET,
    .tls_below_thread_pointer = true,
    .dtv_pointer_offset = WORD_SIZE,
    .chain = CHAIN_PUSHED,
    .return_slot = -WORD_SIZE,
    .has_marked_signal_stubs = true,
    .read_trap = read_trap,
    .instructions = &instructions_x86,
    .find_system_call = find_system_call,
    .system_call_name = x86_64_system_call_name,
    .read_status = read_status,
    .call_before = x86_call_before,
    .find_branch = x86_find_branch,
    .find_saved_arguments = find_saved_arguments,
    .frame_state = x86_frame_state,
    .find_siginfo = find_siginfo,
    .is_signal_return = is_signal_return,
    .step_over_signal = step_over_signal,
    .signal_vector_area = signal_vector_area,
};
