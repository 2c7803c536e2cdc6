/* What a call says in constants, as in die(__FILE__, __LINE__, "no room"). It is read from the
 * instructions before the call, so it needs no symbols, and no knowledge of the library. */
#pragma once

#include "coreinspect/code/arguments.h"
#include "rules.h"

enum { STATEMENT_MAX_PARTS = 12 };

/* What one call says: an expression, a sentence or a format; or "..." for what is no constant. */
typedef struct {
  const char *text;
  uint64_t address; /* of a constant */
  int step;         /* of the trace: the call that takes it */
  int argument;     /* its place among that call's arguments */
  bool is_format;
} Part;

/* Any of it may be missing. Equal strings have one address, and live as long as the Diagnosis. */
typedef struct {
  const char *file, *function;
  unsigned line, column;
  Part parts[STATEMENT_MAX_PARTS];
  unsigned part_count;
  uint64_t detail_address;            /* the last constant that a format is given */
  const char *text;                   /* all of those, joined */
  bool is_given_place, is_given_text; /* by this call's own arguments, and not by earlier calls */
  bool is_assertion;                  /* the function that is called speaks of one */
  Trace trace;
} Statement;

/* The instruction that a frame is in, or NULL. */
const Instruction *frame_step(Diagnosis *diag, const Frame *frame, const Routine **routine);

/* The symbol that a call or a tail call leads to, or "". */
const char *callee_name(Diagnosis *diag, const Instruction *call);
/* The same for the call that a frame is in. */
const char *name_called_by(Diagnosis *diag, const Frame *frame);
/* An integer argument of that call. False if its value is lost. */
bool argument_passed_by(Diagnosis *diag, const Frame *frame, unsigned index, uint64_t *value);

/* Trace, for each way to that instruction. The caller frees the array. */
GArray *traces_in(Diagnosis *diag, const Frame *frame);

/* What the frame's call said. False if that cannot be told. */
bool read_statement(Diagnosis *diag, const Frame *frame, Statement *statement);

/* Statement, for each way to any call. The caller frees the array. */
GArray *read_statements(Diagnosis *diag, const Routine *routine, const Instruction *call,
                        const Registers *registers);

/* The text with the values that it is proven to have had, or NULL if that leaves no words. The
 * caller frees it. */
char *statement_fill_in(Diagnosis *diag, const Frame *frame, const Statement *statement);

/* call_arguments.c: sets the place and the text from the arguments of the call at `step`. */
void read_arguments(Diagnosis *diag, int step, Statement *statement);
void read_earlier_output(Diagnosis *diag, Statement *statement);

/* By its name or, if it is stripped, by the first things that it prints. */
bool speaks_of_assertion(Diagnosis *diag, uint64_t function);
bool function_is_of_runtime(const Diagnosis *diag, uint64_t function);

/* The string constant at this address, or NULL. */
const char *constant_at(Diagnosis *diag, uint64_t address);
/* The one whose address this instruction takes, or NULL. */
const char *constant_taken_by(Diagnosis *diag, const Instruction *instruction);

static inline bool text_is_prose(const char *text) { return text && strpbrk(text, " %"); }
