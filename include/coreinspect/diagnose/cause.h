/* Why the process died: rules that go from facts to a cause, and cite them. */
#pragma once

#include "coreinspect/diagnose/kinds.h"
#include "coreinspect/lang/native/waits.h"
#include "coreinspect/lang/owner.h"

typedef struct {
  char *text;
  bool is_inferred; /* likely, but not proven by what the core holds */
} Evidence;

typedef struct {
  CauseKind kind;
  int signal;       /* the first, if a handler turned it into another; 0 for none */
  int final_signal; /* the one that wrote the core */
  bool has_address;
  uint64_t address;
  const char *access; /* "read", "write", "execute" or NULL */
  unsigned access_size;
  int32_t sender; /* of a signal from another process; else -1 */

  GString *headline; /* what happened, without where */
  char *explanation; /* a profile's words for both, or NULL */
  char *signed_as;   /* what it puts in the signature in place of native frames, or NULL */
  GString *detail;   /* for the line under it; it names the signal */
  GArray *evidence;
  char *message;        /* what the program said as it died, or NULL */
  char *brief;          /* the part of it for line one, or NULL for all */
  bool message_is_code; /* source text, with no run-time values in it */
  char *exception;      /* its type, or NULL */
  char *identity;    /* compile-time text that tells this bug from another in the same function */
  unsigned rank;     /* how many places before it in the function would say the same */
  bool is_of_waiter; /* `thread` was chosen by who waits for whom, and not for the signal */
  bool is_exiting;   /* the process was running its exit handlers */

  const LogicalThread *thread; /* to blame */
  const Stack *stack;          /* its own */
  const LogicalThread *served; /* the thread that it was working for, or NULL */
  LogicalFrame caller;         /* the frame of a runtime to blame too; else its `runtime` is NULL */
  uint32_t origin;             /* the frame where it first went wrong */
  uint32_t asker;              /* the first from there that is not just carrying out the ending */
  uint32_t blamed;             /* the first of the user's own code from there */
  unsigned blamed_line;        /* its line, unless that is known to be wrong; 0 if unknown */
  Position later_failure;      /* in the handler of a fault that may be meant; else no `source` */
  char *file, *function;       /* where the program itself says that it happened; may be NULL */
  unsigned line, column;

  Wait *waits; /* one for each stack */
  GPtrArray *cycles;
  GArray *stuck; /* of a deadlock or a hang: the indexes of the stacks that make up the bug */
} Cause;

typedef struct {
  Inspector *inspector;
  Classifier classifier;
  /* The last words that a profile knows of, given `classifier.data`; or NULL. The caller frees it.
   */
  char *(*declared_words)(void *data, Position position);
  GPtrArray *stacks; /* the first took the signal */
  GArray *threads;   /* LogicalThread: one for each stack, and then those that only a runtime has */
  const GPtrArray *runtimes;
  bool shows_all_numbers; /* else one that may be a piece of a secret is left out of sentences */
  bool wants_details; /* that cost a walk of the heap, and change neither line one nor the signature
                       */
  unsigned jobs;
} Facts;

/* False if the thread that took the signal is sure to be the one in which it first went wrong. */
bool cause_may_be_in_other_thread(const Core *core);

/* False if this thread is sure to have worked for no other. */
bool thread_may_serve_another(const Stack *stack);

Cause *cause_diagnose(const Facts *facts);
void cause_blame(Cause *cause, uint32_t number);
void cause_destroy(Cause *cause);

/* "mutex bank.lock, held by thread 7": what follows "waiting on". The caller frees it. */
char *wait_describe(const Facts *facts, const Wait *wait);
