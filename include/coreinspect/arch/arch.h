/* Everything that differs between CPUs, as one table each. Registers go by their DWARF numbers,
 * as far as those are small. */
#pragma once

#include "coreinspect/base/memory_reader.h"
#include "coreinspect/base/ranges.h"

enum { ARCH_MAX_REGISTERS = 35, ARCH_VECTOR_SIZE = 16, ARCH_MAX_ARGUMENTS = 8 };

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

/* How frames are linked, for code that has no CFI. */
typedef enum {
  CHAIN_NONE,
  CHAIN_PUSHED,   /* the frame pointer is at the caller's, under the return address and the CFA */
  CHAIN_FLOATING, /* it is at such a record, which may lie anywhere in its frame */
  CHAIN_BACK,     /* the stack pointer is at the caller's */
} FrameChain;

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

  /* Registers. */
  unsigned register_count;
  const char *const *register_names;
  unsigned own_numbers; /* from this one on, DWARF's variables mean other registers; or 0 */
  unsigned pc, sp, fp, result;
  unsigned link; /* where a call leaves its return address, if `has_link_register` */
  unsigned first_vector_register, vector_register_count;
  size_t vector_area_offset; /* of the first vector register, in NT_FPREGSET */
  uint64_t callee_saved;
  /* Callee-saved registers that libdw calls undefined where the CFI has no rule for them. */
  uint64_t misreported_by_libdw;

  /* Calls and frames. */
  uint8_t arguments[ARCH_MAX_ARGUMENTS], argument_count; /* the registers that take integers */
  uint8_t system_call_arguments[SYSTEM_CALL_ARGUMENTS];
  bool has_link_register;       /* calls push nothing */
  bool has_exidx;               /* Arm's own unwind table */
  bool has_marked_signal_stubs; /* CFI that covers one says that it is one */
  unsigned stack_arguments; /* where the other arguments start, from the caller's stack pointer */
  int return_slot;          /* and where the return address is usually saved */
  unsigned cfa_bias;        /* and where the CFA lies */
  unsigned red_zone;        /* bytes below the stack pointer that count as in use */
  unsigned entry_register;  /* in which a function is given its own address; or 0 */
  FrameChain chain;

  /* Code. Stubs, and with `keeps_table` all functions, find their module's data through a register
   * that points `table_bias` bytes into a section. */
  const char *table_section;
  unsigned table_register, table_bias;
  bool keeps_table;
  bool has_data_in_code;    /* so a function cannot be read from one end to the other */
  bool has_stale_locations; /* gcc may place a variable in a register that calls have overwritten */
  unsigned mode_register;   /* that has `mode_flag` */
  /* Set while the second of two instruction sets runs, whose functions have odd addresses; or 0. */
  uint64_t mode_flag;
  uint64_t code_address_mask;

  /* Faults, and the core's notes. */
  uint64_t fault_rounding;      /* the low bits that the address of a fault lacks */
  unsigned canonical_bits;      /* an address is the sign extension of so many; 0 if any can be */
  unsigned breakpoint_advance;  /* how far past a breakpoint instruction its signal leaves the pc */
  int breakpoint_signal;        /* which that is, if it does */
  uint32_t thread_pointer_note; /* the type of the LINUX note that starts with it, or 0 */
  uint32_t signature_mask_note; /* and of the one that overrides code_address_mask; or 0 */

  /* Data. */
  uint32_t relative_relocation, got_relocation; /* R_*_RELATIVE and R_*_GLOB_DAT */
  DataRelocation data_relocations[6];           /* ends at one with no size */
  unsigned widest_alignment;                    /* of a number; 0 if each is aligned to its size */
  unsigned long_double_size;
  bool long_double_is_x87;
  bool tls_below_thread_pointer;
  unsigned tls_gap; /* between the thread pointer and the first block above it */
  int dtv_pointer_offset;

  const struct InstructionSet *instructions;

  /* Decodes the registers of NT_PRSTATUS. */
  bool (*read_status)(Bytes registers, CpuState *state);
  /* Takes what else it needs from one of the thread's other notes. May be NULL. */
  void (*read_note)(uint32_t type, Bytes note, CpuState *state);
  /* For a CPU whose registers do not say that a system call is in progress; else NULL. */
  void (*find_system_call)(MemoryReader memory, CpuState *state);
  CallKind (*call_before)(MemoryReader memory, uint64_t return_address, uint64_t *target);
  /* Moves `*at` on to the next bytes of `code` that may branch into `targets`, or call through
   * them. */
  bool (*find_branch)(Bytes code, uint64_t address, Range targets, size_t *at);
  /* Where a variadic function has saved all of `arguments`, given its frame; or 0. May be NULL. */
  uint64_t (*find_saved_arguments)(Bytes frame, uint64_t address);
  /* `function` is where the function starts, or 0 if that is unknown. NULL without frame records.
   */
  FrameState (*frame_state)(MemoryReader memory, uint64_t function, uint64_t pc, bool interrupted);
  bool (*is_signal_return)(MemoryReader memory, uint64_t pc);
  /* The interrupted registers, given the stack pointer at the signal return stub. */
  bool (*step_over_signal)(MemoryReader memory, uint64_t sp, Registers *interrupted);
  /* Where that signal frame keeps its siginfo, or 0. */
  uint64_t (*find_siginfo)(MemoryReader memory, uint64_t sp);
  /* And the vector registers. NULL if `vector_register_count` is 0. */
  uint64_t (*signal_vector_area)(MemoryReader memory, uint64_t sp);
  Trap (*read_trap)(MemoryReader memory, uint64_t sp);
  /* NULL for a number that is not known. */
  const char *(*system_call_name)(int64_t number);
} Arch;

/* Where a pointer to code leads: one to Thumb code is odd. */
static inline uint64_t arch_instruction_address(const Arch *arch, uint64_t pointer) {
  return arch->mode_flag ? pointer & ~(uint64_t)1 : pointer;
}

/* NULL for a CPU without a table. */
const Arch *arch_find(uint16_t machine, Platform platform);
bool arch_has_platform(Platform platform);

/* The CPUs that have one, as in "x86_64, i386 and aarch64". The caller frees it. */
char *arch_list_supported(void);

/* A name for any ELF machine number, for messages. */
const char *arch_machine_name(uint16_t machine);
