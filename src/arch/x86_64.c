#include <elf.h>
#include <errno.h>
#include <glib.h>
#include <signal.h>

#include "system_calls.h"
#include "x86_64.h"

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
  uint64_t slots[SLOTS];
  if (registers.size < sizeof slots) return false;
  for (size_t i = 0; i < SLOTS; i++) slots[i] = bytes_uint(registers, i * WORD_SIZE, WORD_SIZE);
  for (unsigned i = 0; i < COUNT; i++) registers_set(&state->registers, i, slots[slot_of[i]]);
  state->thread_pointer = slots[FS_BASE_SLOT];
  state->system_call = (int64_t)slots[ORIG_RAX_SLOT];
  static const uint8_t arguments[] = {RDI, RSI, RDX, R10};
  for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
    state->system_call_arguments[i] = state->registers.value[arguments[i]];
  /* The core's own signal has interrupted the call, which is set to fail or to restart. */
  enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };
  uint64_t error = -state->registers.value[RAX];
  state->is_blocked =
      state->system_call >= 0 &&
      (error == EINTR || (error >= FIRST_RESTART_CODE && error <= LAST_RESTART_CODE));
  return true;
}

/* The length of "call *operand" at `code`, or 0 if it is something else. */
static size_t indirect_call_length(const uint8_t *code) {
  if (code[0] != 0xff || (code[1] & 0x38) != 0x10) return 0;
  unsigned mode = code[1] >> 6;
  if (mode == 3) return 2;
  bool indexed = (code[1] & 7) == 4;
  unsigned base = (indexed ? code[2] : code[1]) & 7;
  size_t displacement = mode == 1 ? 1 : (mode == 2 || base == 5) ? 4 : 0;
  return 2 + indexed + displacement;
}

static CallKind call_before(MemoryReader memory, uint64_t return_address, uint64_t *target) {
  enum { LONGEST = 7, DIRECT = 5 };
  uint8_t code[LONGEST + 1] = {0};
  /* Generated code may call from the very start of its mapping. */
  size_t readable = LONGEST;
  while (memory_read(memory, return_address - readable, code + LONGEST - readable, readable))
    if (--readable < 2) return CALL_UNREADABLE;

  if (code[LONGEST - DIRECT] == 0xe8) {
    *target = return_address + sign_extend(bytes_uint(bytes_of(code, LONGEST), LONGEST - 4, 4), 32);
    return CALL_DIRECT;
  }
  for (size_t length = 2; length <= readable; length++)
    if (indirect_call_length(code + LONGEST - length) == length) return CALL_INDIRECT;
  return CALL_NONE;
}

static FrameState frame_state(MemoryReader memory, uint64_t function, uint64_t pc,
                              bool interrupted) {
  enum { PROLOGUE_REACH = 256, RET = 0xc3 };
  uint8_t code[PROLOGUE_REACH];
  if (interrupted && !memory_read(memory, pc, code, 1) && code[0] == RET) return FRAME_NOT_LINKED;
  size_t size = MIN(pc - function, sizeof code);
  if (!function || memory_read(memory, function, code, size)) return FRAME_UNKNOWN;
  /* "mov %rsp,%rbp" has two encodings. After any push but that of rbp, it makes a plain pointer. */
  for (size_t i = 1; i + 3 <= size; i++) {
    if (memcmp(code + i, "\x48\x89\xe5", 3) != 0 && memcmp(code + i, "\x48\x8b\xec", 3) != 0)
      continue;
    for (size_t back = 1; back <= MIN(i, 24); back++) {
      uint8_t byte = code[i - back];
      if (byte == 0x55) return FRAME_LINKED;
      if (back == 1 && byte == 0x53) break;
    }
  }
  return FRAME_NOT_LINKED;
}

static bool pop_return_address(MemoryReader memory, uint64_t slot, Registers *caller) {
  uint64_t return_address = 0;
  if (memory_read_words(memory, slot, &return_address, 1)) return false;
  registers_set(caller, RIP, return_address);
  registers_set(caller, RSP, slot + WORD_SIZE);
  return true;
}

static bool step_by_link(MemoryReader memory, const Registers *callee, unsigned depth,
                         Registers *caller) {
  *caller = *callee;
  /* What was pushed was saved in order to be overwritten. The frame pointer is kept, because code
   * that has no CFI can only be walked at all if it leaves that register to frames. */
  caller->known &= depth ? register_bit(RBP) : CALLEE_SAVED;
  return pop_return_address(memory, callee->value[RSP] + (uint64_t)depth * WORD_SIZE, caller);
}

static bool step_by_frame_pointer(MemoryReader memory, const Registers *callee, Registers *caller) {
  uint64_t saved = 0;
  if (memory_read_words(memory, callee->value[RBP], &saved, 1)) return false;
  caller->known = 0;
  registers_set(caller, RBP, saved);
  return pop_return_address(memory, callee->value[RBP] + WORD_SIZE, caller);
}

static bool is_signal_return(MemoryReader memory, uint64_t pc) {
  /* mov $15,%rax; syscall */
  static const uint8_t stub[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};
  uint8_t code[sizeof stub];
  return !memory_read(memory, pc, code, sizeof code) && memcmp(code, stub, sizeof stub) == 0;
}

static bool step_over_signal(MemoryReader memory, uint64_t sp, Registers *interrupted) {
  static const uint8_t order[COUNT] = {R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
                                       RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP};
  uint64_t saved[COUNT];
  if (memory_read_words(memory, sp + UCONTEXT_REGISTERS, saved, COUNT)) return false;
  for (unsigned i = 0; i < COUNT; i++) registers_set(interrupted, order[i], saved[i]);
  return true;
}

static uint64_t signal_vector_area(MemoryReader memory, uint64_t sp) {
  uint64_t area = 0;
  if (memory_read_words(memory, sp + UCONTEXT_FXSAVE_POINTER, &area, 1) || !area) return 0;
  return area + FXSAVE_XMM_OFFSET;
}

static Trap read_trap(MemoryReader memory, uint64_t sp) {
  enum { BREAKPOINT = 3, INVALID_OPCODE = 6, STACK_SEGMENT = 12, PROTECTION = 13, PAGE_FAULT = 14 };
  enum { ERROR, NUMBER, OLD_MASK, ADDRESS, FIELDS };
  uint64_t saved[FIELDS];
  if (memory_read_words(memory, sp + UCONTEXT_TRAP, saved, FIELDS)) return (Trap){0};
  switch (saved[NUMBER]) {
    case PAGE_FAULT: return (Trap){SIGSEGV, true, saved[ADDRESS]};
    case PROTECTION: return (Trap){.signal = SIGSEGV};
    case STACK_SEGMENT: return (Trap){.signal = SIGBUS};
    case BREAKPOINT: return (Trap){.signal = SIGTRAP};
    case INVALID_OPCODE: return (Trap){.signal = SIGILL};
    default: return (Trap){0}; /* A division has the number 0, like no trap at all. */
  }
}

static bool find_branch(Bytes code, uint64_t address, Range targets, size_t *at) {
  enum { CALL = 0xe8, JUMP = 0xe9, CONDITIONAL = 0x0f80, CALL_BY_SLOT = 0xff15, OFFSET_SIZE = 4 };
  for (size_t i = *at + 1; i + OFFSET_SIZE <= code.size; i++) {
    uint64_t offset = bytes_number((Bytes){code.data + i, OFFSET_SIZE, {0}});
    if (address + i + OFFSET_SIZE + (int32_t)offset - targets.start >= targets.end - targets.start)
      continue;
    uint8_t opcode = code.data[i - 1];
    unsigned pair = i >= *at + 2 ? code.data[i - 2] << 8 | opcode : 0;
    bool is_pair = (pair & ~0xfU) == CONDITIONAL || pair == CALL_BY_SLOT;
    if (opcode != CALL && opcode != JUMP && !is_pair) continue;
    *at = i - 1 - is_pair;
    return true;
  }
  return false;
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
    .result = RAX,
    .code_address_mask = UINT64_MAX,
    .canonical_bits = 49,
    .red_zone = 128,
    .breakpoint_advance = 1,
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
    .siginfo_offset = UCONTEXT_SIZE,
    .read_trap = read_trap,
    .instructions = &instructions_x86_64,
    .system_call_name = x86_64_system_call_name,
    .read_status = read_status,
    .call_before = call_before,
    .find_branch = find_branch,
    .find_saved_arguments = find_saved_arguments,
    .frame_state = frame_state,
    .step_by_link = step_by_link,
    .step_by_frame_pointer = step_by_frame_pointer,
    .is_signal_return = is_signal_return,
    .step_over_signal = step_over_signal,
    .signal_vector_area = signal_vector_area,
};
