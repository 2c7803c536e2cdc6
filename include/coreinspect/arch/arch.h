/* Everything that differs between CPUs, as one table each. Registers go by their DWARF numbers. */
#pragma once

#include "coreinspect/base/memory_reader.h"
#include "coreinspect/base/ranges.h"

enum { ARCH_MAX_REGISTERS = 33, ARCH_VECTOR_SIZE = 16, ARCH_MAX_ARGUMENTS = 8 };

typedef struct {
  uint64_t known; /* one bit for each register */
  uint64_t value[ARCH_MAX_REGISTERS];
} Registers;

static inline uint64_t register_bit(unsigned number) { return (uint64_t)1 << number; }

static inline bool registers_has(const Registers *registers, uint64_t number) {
  return number < ARCH_MAX_REGISTERS && (registers->known & register_bit(number));
}

static inline void registers_set(Registers *registers, unsigned number, uint64_t value) {
  registers->known |= register_bit(number);
  registers->value[number] = value;
}

enum { SYSTEM_CALL_ARGUMENTS = 4 };

typedef struct {
  Registers registers;
  uint64_t thread_pointer;
  int64_t system_call; /* the one in progress, or -1 */
  uint64_t system_call_arguments[SYSTEM_CALL_ARGUMENTS];
  bool is_blocked; /* in that call, as opposed to returning from it */
} CpuState;

/* What the instruction before a return address is. */
typedef enum { CALL_NONE, CALL_DIRECT, CALL_INDIRECT, CALL_UNREADABLE } CallKind;

/* Whether a function has pointed the frame pointer at its own frame. */
typedef enum { FRAME_LINKED, FRAME_NOT_LINKED, FRAME_UNKNOWN } FrameState;

/* The thread's last CPU exception, as a signal frame records it. It may be stale. */
typedef struct {
  int signal; /* that it leads to, or 0 */
  bool has_address;
  uint64_t address;
} Trap;

/* A relocation that stores an address in data, or the distance to it. */
typedef struct {
  uint32_t type;
  uint8_t size;
  bool is_relative;
} DataRelocation;

typedef struct {
  const char *name;
  uint16_t machine;
  Platform platform;
  unsigned register_count;
  const char *const *register_names;
  unsigned pc, sp, fp, result;
  uint8_t arguments[ARCH_MAX_ARGUMENTS], argument_count; /* the registers that take integers */
  uint64_t callee_saved;
  uint64_t code_address_mask;
  unsigned canonical_bits; /* an address is the sign extension of so many bits; 0 if any can be */
  unsigned red_zone;       /* bytes below the stack pointer that count as in use */
  unsigned breakpoint_advance; /* how far past a breakpoint instruction its signal leaves the pc */
  uint32_t relative_relocation, got_relocation; /* R_*_RELATIVE and R_*_GLOB_DAT */
  DataRelocation data_relocations[6];           /* ends at one with no size */
  uint32_t thread_pointer_note; /* the type of the LINUX note that has it; 0 if NT_PRSTATUS does */
  uint32_t signature_mask_note; /* and of the one that overrides code_address_mask; or 0 */
  unsigned long_double_size;
  bool long_double_is_x87;
  unsigned cfa_bias;      /* how far the CFA lies above the caller's stack pointer */
  bool has_link_register; /* calls push nothing, and a frame record may lie anywhere in its frame */
  /* Callee-saved registers that libdw calls undefined where the CFI has no rule for them. */
  uint64_t misreported_by_libdw;
  unsigned first_vector_register, vector_register_count;
  size_t vector_area_offset; /* of the first vector register, in NT_FPREGSET */
  bool tls_below_thread_pointer;
  size_t dtv_pointer_offset;
  size_t siginfo_offset; /* from the stack pointer at the signal return stub */

  const struct InstructionSet *instructions;

  /* Decodes the registers of NT_PRSTATUS. */
  bool (*read_status)(Bytes registers, CpuState *state);
  /* For a CPU whose registers do not say that a system call is in progress; else NULL. */
  void (*find_system_call)(MemoryReader memory, CpuState *state);
  CallKind (*call_before)(MemoryReader memory, uint64_t return_address, uint64_t *target);
  /* Moves `*at` on to the next bytes of `code` that may branch into `targets`, or call through
   * them. */
  bool (*find_branch)(Bytes code, uint64_t address, Range targets, size_t *at);
  /* Where a variadic function has saved all of `arguments`, given its frame; or 0. May be NULL. */
  uint64_t (*find_saved_arguments)(Bytes frame, uint64_t address);
  /* `function` is where the function starts, or 0 if that is unknown. */
  FrameState (*frame_state)(MemoryReader memory, uint64_t function, uint64_t pc, bool interrupted);
  /* The caller's registers for a function that has pushed `depth` words and nothing else. */
  bool (*step_by_link)(MemoryReader memory, const Registers *callee, unsigned depth,
                       Registers *caller);
  bool (*step_by_frame_pointer)(MemoryReader memory, const Registers *callee, Registers *caller);
  bool (*is_signal_return)(MemoryReader memory, uint64_t pc);
  /* The interrupted registers, given the stack pointer at the signal return stub. */
  bool (*step_over_signal)(MemoryReader memory, uint64_t sp, Registers *interrupted);
  /* Where that signal frame keeps the vector registers, or 0. */
  uint64_t (*signal_vector_area)(MemoryReader memory, uint64_t sp);
  Trap (*read_trap)(MemoryReader memory, uint64_t sp);
  /* NULL for a number that is not known. */
  const char *(*system_call_name)(int64_t number);
} Arch;

/* NULL for a CPU without a table. */
const Arch *arch_find(uint16_t machine, Platform platform);
bool arch_has_platform(Platform platform);

/* The CPUs that have one, as in "little-endian x86-64 and aarch64". The caller frees it. */
char *arch_list_supported(void);

/* A name for any ELF machine number, for messages. */
const char *arch_machine_name(uint16_t machine);
