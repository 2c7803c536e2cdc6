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
} Case;

/* Sets the kind and the headline. */
bool conclude(Case *c, const char *kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
void cite(Case *c, const char *format, ...) G_GNUC_PRINTF(2, 3);
void infer(Case *c, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An address for a sentence; one that reads as text is left out. It lives as long as the case. */
const char *spell_address(Case *c, uint64_t address);

bool decode_at(Case *c, uint64_t address, Instruction *instruction);
bool operand_address(const Case *c, const MemoryOperand *operand, uint64_t *address);

/* True if this function, by its plain name, is among the frames before the user's code. */
bool is_called_by_runtime(const Case *c, const char *fragment);

/* origin.c: sets the frame, registers, signal and instruction. */
void find_origin(Case *c);
void cite_handler(Case *c);
bool is_accessible(const Process *process, uint64_t address, unsigned size, bool is_write);

bool rule_fault(Case *c);        /* faults.c */
bool rule_instruction(Case *c);  /* faults.c */
bool rule_freed_object(Case *c); /* freed.c */
bool rule_abort(Case *c);        /* aborts.c */
bool rule_panic(Case *c);        /* aborts.c */
bool rule_sent_signal(Case *c);  /* signals.c */
void rule_deadlock(Case *c); /* deadlock.c: replaces a cause that only says that it was stopped */

/* null_source.c: cites the variable that held the null pointer in `number`, as used by the
 * instruction at `pc` of a frame. */
void name_null_pointer(Case *c, const Frame *frame, const Instruction *user, int number,
                       uint64_t offset);
/* The call instruction that a frame is in. */
bool decode_call(Case *c, const Frame *frame, Instruction *call);
