/* Why the process died: rules that go from facts to a cause, and cite them. */
#pragma once

#include "coreinspect/runtime/frameworks.h"
#include "coreinspect/runtime/python.h"
#include "coreinspect/runtime/waits.h"

typedef struct {
  char *text;
  bool is_inferred; /* likely, but not proven by what the core holds */
} Evidence;

typedef struct {
  const char *kind;
  int signal;       /* the first, if a handler turned it into another; 0 for none */
  int final_signal; /* the one that wrote the core */
  bool has_address;
  uint64_t address;
  const char *access; /* "read", "write", "execute" or NULL */
  unsigned access_size;
  int32_t sender; /* of a signal from another process; else -1 */

  GString *headline; /* what happened, without where */
  GString *detail;   /* for the line under it; it names the signal */
  GArray *evidence;
  char *message;   /* what the program said as it died, or NULL */
  char *exception; /* its type, or NULL */
  char *identity;  /* compile-time text that tells this bug from another in the same function */

  const Stack *stack; /* of the thread to blame */
  uint32_t origin;    /* the frame where it first went wrong */
  uint32_t blamed;    /* the first frame of the user's own code from there */
  char *file;         /* where the runtime says it happened, if no frame does */
  unsigned line;

  Wait *waits; /* one for each stack */
  GPtrArray *cycles;
} Cause;

typedef struct {
  Inspector *inspector;
  const Frameworks *frameworks;
  const Python *python;    /* or NULL */
  const GPtrArray *stacks; /* the first took the signal */
  /* Whether a number may be written out; it may be a piece of a secret. */
  bool (*may_show)(void *data, uint64_t number);
  void *data;
} Facts;

Cause *cause_diagnose(const Facts *facts);
void cause_destroy(Cause *cause);

/* "mutex bank.lock, held by thread 7": what follows "waiting on". The caller frees it. */
char *wait_describe(const Facts *facts, const Wait *wait);
