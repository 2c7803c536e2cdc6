/* What the rules share. A rule that applies sets the kind and the headline, and returns true. */
#pragma once

#include "coreinspect/arch/instruction.h"
#include "coreinspect/diagnose/cause.h"

typedef struct {
  const Facts *facts;
  Inspector *inspector;
  const Process *process;
  Cause *cause;
  GStringChunk *texts;
  Decoder *decoder; /* opened on first use */

  /* The moment that it first went wrong. */
  const Frame *frame;
  const Frame *handler_stub; /* if a handler ran after it */
  Registers registers;
  SignalInfo signal;
  bool is_deduced; /* the kernel's own record of the fault is lost */
  bool lacks_decoder;
  bool has_instruction;
  Instruction instruction;
  const MemoryOperand *operand; /* the access that faulted, or NULL */
} Diagnosis;

/* Sets the kind and the headline. */
bool conclude(Diagnosis *diag, CauseKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
void add_evidence(Diagnosis *diag, const char *format, ...) G_GNUC_PRINTF(2, 3);
void add_inference(Diagnosis *diag, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An address for a sentence; one that may be secret is left out. It lives as long as `diag`. */
const char *spell_address(Diagnosis *diag, uint64_t address);

bool decode_at(Diagnosis *diag, uint64_t address, Instruction *instruction);
bool operand_address(const Diagnosis *diag, const MemoryOperand *operand, uint64_t *address);

/* True if this function, by its plain name, is among the frames before the user's code. */
bool is_called_by_runtime(const Diagnosis *diag, const char *fragment);

/* origin.c: sets the frame, registers, signal and instruction. */
void find_origin(Diagnosis *diag);
void note_handler(Diagnosis *diag);
bool is_accessible(const Process *process, uint64_t address, unsigned size, bool is_write);

/* What a program said as it ended itself outranks the rules. Each reader has a file of its own, and
 * is asked after an abort or, with `true`, also after a trap instruction. */
#define LAST_WORDS_READERS(X) \
  X(read_rust_panic, true) X(read_glibc_message, false) X(read_cxx_exception, false)

#define DECLARE_READER(reader, follows_traps) bool reader(Diagnosis *diag);
#define DECLARE_RULE(kind, name, traits, rule) bool rule(Diagnosis *diag);
LAST_WORDS_READERS(DECLARE_READER)
CAUSE_KINDS(DECLARE_RULE) /* NOLINT(readability-redundant-declaration): no_rule */

bool has_aborted_itself(const Diagnosis *diag);
bool rule_freed_object(Diagnosis *diag);
/* Replaces a cause that only says that the program was stopped. */
void rule_deadlock(Diagnosis *diag);

/* Makes the thread with this index the one to blame, from the frame `cause->origin` outwards. */
void blame_thread(Diagnosis *diag, guint index);

/* null_source.c: cites the variable that held the null pointer in `number`, as used by the
 * instruction at `pc` of a frame. */
void name_null_pointer(Diagnosis *diag, const Frame *frame, const Instruction *user, int number,
                       uint64_t offset);
/* The call instruction that a frame is in. */
bool decode_call(Diagnosis *diag, const Frame *frame, Instruction *call);
