/* What the rules share. A rule that applies sets the kind and the headline, and returns true. */
#pragma once

#include "coreinspect/code/reader.h"
#include "coreinspect/diagnose/cause.h"

enum { NULL_PAGE = 4096 };

typedef struct {
  const Facts *facts;
  Inspector *inspector;
  const Process *process;
  Cause *cause;
  GStringChunk *texts;
  CodeReader *code;
  struct Heap *heap;          /* NULL until a rule needs it */
  bool has_inner_place;       /* the place that the program states is that of a helper */
  int8_t has_rust;            /* in the program: 1 or -1 once known */
  const char *found_constant; /* of the binary, in the message; NULL unless it is the identity */

  /* The moment that it first went wrong. */
  const Frame *frame;
  const Frame *handler_stub; /* if a handler ran after it */
  bool has_handler_returned; /* after raising the signal again */
  Registers registers;
  SignalInfo signal;
  bool is_deduced; /* the kernel's own record of the fault is lost */
  bool has_instruction;
  Instruction instruction;
  const MemoryOperand *operand; /* the access that faulted, or NULL */
} Diagnosis;

/* The frame that is so far out from the origin, or else the last that is sure. */
static inline const Frame *frame_within(const Diagnosis *diag, guint reach) {
  return stack_last_within(diag->cause->stack, diag->frame, reach);
}

/* INSTRUCTION_OTHER if the instruction at the origin is not known. */
static inline InstructionKind origin_kind(const Diagnosis *diag) {
  return diag->has_instruction ? diag->instruction.kind : INSTRUCTION_OTHER;
}

static inline bool has_handler_run(const Diagnosis *diag) {
  return diag->handler_stub || diag->has_handler_returned;
}

static inline const Frame *asking_frame(const Cause *cause) {
  return stack_frame_numbered(cause->stack, cause->asker);
}

static inline const Frame *blamed_frame(const Cause *cause) {
  return stack_frame_numbered(cause->stack, cause->blamed);
}

/* Sets the kind and the headline. */
bool conclude(Diagnosis *diag, CauseKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
void add_evidence(Diagnosis *diag, const char *format, ...) G_GNUC_PRINTF(2, 3);
void add_inference(Diagnosis *diag, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* False for one that may be a piece of a secret, unless the user has asked for all. */
bool may_show_number(const Facts *facts, uint64_t number);
/* An address for a sentence; one that may be secret is left out. It lives as long as `diag`. */
const char *spell_address(Diagnosis *diag, uint64_t address);

/* Only text that was compiled into the program may tell bugs apart. The second takes the start of a
 * message that is a constant of the blamed frame's module, if there is one. */
void set_identity(Diagnosis *diag, const char *text);
void set_constant_identity(Diagnosis *diag, const char *message);

/* By a regular expression. NULL matches nothing. */
bool text_matches(const Diagnosis *diag, const char *pattern, const char *text);

bool operand_address(const Diagnosis *diag, const MemoryOperand *operand, uint64_t *address);

/* True if the name of a runtime's frame between the origin and the blamed frame has this in it. */
bool is_called_by_runtime(const Diagnosis *diag, const char *fragment);

bool is_in_allocator(const Diagnosis *diag);

/* origin.c: sets the thread, frame, registers, signal and instruction. */
void find_origin(Diagnosis *diag);
/* The same for one that a runtime names. */
void take_origin(Diagnosis *diag, guint thread, const Frame *frame, const SignalInfo *signal);
/* The frame whose fault or abort a handler on this stack was called for, or NULL. */
const Frame *find_handled_fault(const Diagnosis *diag, const Stack *stack, SignalInfo *signal);
/* True for SIGILL or SIGFPE, unless the instruction at the origin cannot raise them. */
bool may_have_raised(const Diagnosis *diag, int number);
/* True if the frame with this number is in abort, with no signal between them. */
bool is_under_abort(const Stack *stack, uint32_t start);
bool thread_is_sending_signal(const Process *process, const CpuState *cpu);
bool is_accessible(const Process *process, uint64_t address, unsigned size, bool is_write);

/* handlers.c. `stub` is the frame that called a handler. */
/* True if the thread has ever had a fault, be it for this handler or an earlier one. */
bool thread_has_trapped(const Process *process, const Frame *stub);
/* The number of the signal, or 0 if nothing shows it. */
int find_handled_signal(Diagnosis *diag, const Frame *stub);
/* For one from a signal frame, which may hold anything. */
bool signal_info_names_sender(const SignalInfo *told);
/* The stack pointer of the signal frame that a handler left behind as it returned to the origin, or
 * 0. It may be that of an earlier signal. */
uint64_t find_returned_handler(const Diagnosis *diag);
/* The stub of a handler that the origin itself lies in, or NULL. */
const Frame *find_outer_stub(const Diagnosis *diag);
/* False if the last signal may have come from another thread, or from outside. */
bool has_sent_last_signal(const Stack *stack);
void note_handler(Diagnosis *diag);
/* Cites a thread that is in the handler of a fault. True if it waits there, and now has the blame.
 */
bool note_stalled_handler(Diagnosis *diag, bool may_blame);

typedef enum { RUNTIME_SILENT, RUNTIME_GAVE_ORIGIN, RUNTIME_GAVE_CAUSE } RuntimeVerdict;
RuntimeVerdict read_runtime_ending(Diagnosis *diag);

/* What a program said as it ended itself outranks the rules. The readers are asked in this order.
 */
// clang-format off
#define LAST_WORDS_READERS(X) \
  X(read_sanitizer_report) \
  X(read_rust_allocation_failure) \
  X(read_rust_panic) \
  X(read_glibc_message) \
  X(read_cxx_exception) \
  X(read_declared_words) \
  X(read_trap_reason) \
  X(read_glib_assertion) \
  X(read_fatal_log_line) \
  X(read_own_words)
// clang-format on

#define DECLARE_READER(reader) bool reader(Diagnosis *diag);
#define DECLARE_RULE(kind, name, traits, rule) bool rule(Diagnosis *diag);
LAST_WORDS_READERS(DECLARE_READER)
CAUSE_KINDS(DECLARE_RULE) /* NOLINT(readability-redundant-declaration): no_rule */

/* True if the program sent itself a signal whose number is a variable, as it does when it has
 * caught one and cleaned up. */
bool may_pass_signal_on(Diagnosis *diag);
bool has_aborted_itself(const Diagnosis *diag);
/* By an abort, a trap instruction, a signal that it raised, or a fault that it meant. */
bool has_ended_itself(const Diagnosis *diag);

/* Both move the blame outwards, past helpers. The second must run after the message is read. */
void pass_fatal_routines(Diagnosis *diag);
void pass_inlined_helpers(Diagnosis *diag, bool has_ended_itself);
/* Sets the rank, and the blamed line if the compiler has merged the call with others. */
void rank_in_function(Diagnosis *diag);

/* For an allocator that has stopped the program. */
bool conclude_corruption(Diagnosis *diag);
/* no_memory.c. The second walks the heap. */
bool conclude_bad_alloc(Diagnosis *diag);
void note_memory_use(Diagnosis *diag);

/* own_words.c: picks the kind by the message. */
bool conclude_fatal_error(Diagnosis *diag, bool is_assertion);
/* The reason in "assertion i < size() failed: index out of bounds", or NULL. The caller frees it.
 */
char *brief_of_hardening(const char *message);
void set_stated_place(Diagnosis *diag, const char *file, unsigned line, const char *function);

/* What UndefinedBehaviorSanitizer printed under this frame, or NULL. The caller frees it. */
char *read_behavior_message(Diagnosis *diag, const Frame *entry);

/* For the rules about faults. */
void note_instruction(Diagnosis *diag);
void note_place(Diagnosis *diag);
bool conclude_smashed(Diagnosis *diag, const char *what, uint64_t value);
bool rule_overflow(Diagnosis *diag);
bool rule_bad_pc(Diagnosis *diag);
/* "call" where a caller or the instruction shows one, and otherwise "jump". */
const char *transfer_word(const Diagnosis *diag);
/* "read" or "write" where that is known, and otherwise "access". */
const char *access_word(const Diagnosis *diag);
bool rule_poison(Diagnosis *diag);
bool rule_freed_object(Diagnosis *diag);
/* For a pointer that the allocator has refused. */
bool rule_freed_argument(Diagnosis *diag, uint64_t pointer);
bool rule_freed_divisor(Diagnosis *diag);
/* True if the origin divides by a number that is known, and is neither 0 nor -1. */
bool division_is_harmless(Diagnosis *diag);
bool rule_fault_in_allocator(Diagnosis *diag);
/* True for a gap between libraries, which is what dlclose leaves. */
bool is_unloaded_code(const Process *process, uint64_t address);

/* Replaces a cause that only says that the program was stopped. */
void rule_deadlock(Diagnosis *diag);

/* served.c: sets `cause->served`, and takes that thread's caller. */
void find_served_thread(Diagnosis *diag);

/* Makes the thread with this index the one to blame, from the frame `cause->origin` outwards. */
void blame_thread(Diagnosis *diag, guint index);
void blame_from(Diagnosis *diag, uint32_t number);

/* null_source.c: cites the variable that held the null pointer in `number`, as used by the
 * frame's instruction. */
void name_null_pointer(Diagnosis *diag, const Frame *frame, int number, uint64_t offset);
/* failed_allocation.c: says so if an allocator returned the null pointer that is in this register
 * or, for a fault in a library, that the blamed frame passed. */
void note_failed_allocation(Diagnosis *diag, int number);
/* True if the small address in the register is the sum of a valid pointer and a wild index. */
bool is_wild_index(Diagnosis *diag, int number);
/* True if the register holds the pointer -1, with any offset added. */
bool is_from_minus_one(Diagnosis *diag, int number);
