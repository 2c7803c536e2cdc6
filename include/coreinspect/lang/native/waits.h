/* What each thread is blocked on. */
#pragma once

#include "coreinspect/value/value.h"

typedef enum {
  WAIT_NONE,
  WAIT_SYSTEM_CALL,
  WAIT_MUTEX,
  WAIT_RWLOCK,
  WAIT_CONDITION,
  WAIT_JOIN,
  WAIT_SEMAPHORE,
  WAIT_BARRIER,
  WAIT_FUTEX,
} WaitKind;

typedef struct {
  WaitKind kind;
  const char *system_call; /* NULL if its name is not known */
  uint64_t object;
  bool is_approximate; /* `object` lies somewhere inside it */
  int32_t owner;       /* the thread that holds it or is joined; 0 if unknown */
  int owner_index;     /* among the stacks; -1 if it has exited */
  bool has_deadline;   /* so it cannot be part of a deadlock */
} Wait;

/* One for each stack. The caller frees the array. */
Wait *waits_find(const GPtrArray *stacks);

const char *wait_kind_name(WaitKind kind);

/* Each cycle is an array of indexes of stacks, each waiting for the next. */
GPtrArray *waits_find_cycles(const Wait *waits, guint count);

/* False if the threads' registers and locks rule a cycle out, without any stack being walked. */
bool waits_may_form_cycle(const Process *process);
