/* What a call says in constants, as in die(__FILE__, __LINE__, "no room"). It is read from the
 * instructions before the call, so it needs no symbols, and no knowledge of the library. */
#pragma once

#include "coreinspect/code/arguments.h"
#include "rules.h"

/* Any part may be missing. Equal strings have one address, and live as long as the Diagnosis. */
typedef struct {
  const char *file, *function;
  unsigned line, column;
  const char *text; /* an expression, a sentence or a format */
  uint64_t text_address;
  int text_step;       /* of the trace: the call that takes the text; 0 for this call itself */
  int text_argument;   /* its place among that call's arguments */
  bool is_given_place; /* this call has it among its arguments, and not an earlier one */
  bool is_pieces;      /* the text is made of what was written to a stream */
  bool is_assertion;   /* the function that is called speaks of one */
  Trace trace;
} Statement;

/* The instruction that a frame is in, or NULL. */
const Instruction *frame_step(Diagnosis *diag, const Frame *frame, const Routine **routine);

/* What the frame's call said. False if that cannot be told. */
bool read_statement(Diagnosis *diag, const Frame *frame, Statement *statement);

/* Statement, for each way to any call. The caller frees the array. */
GArray *read_statements(Diagnosis *diag, const Routine *routine, const Instruction *call,
                        const Registers *registers);

/* The text with its values filled in, as far as they are known. The caller frees it. */
char *statement_fill_in(Diagnosis *diag, const Frame *frame, const Statement *statement);

/* call_arguments.c: sets the place and the text from the arguments of the call at `step`. */
void read_arguments(Diagnosis *diag, int step, Statement *statement);
/* The string constant at this address, or NULL. */
const char *constant_at(Diagnosis *diag, uint64_t address);
/* The one whose address this instruction takes, or NULL. */
const char *constant_taken_by(Diagnosis *diag, const Instruction *instruction);

static inline bool text_is_prose(const char *text) { return text && strchr(text, ' '); }
