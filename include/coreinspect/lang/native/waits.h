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
  WAIT_FUTURE,
  WAIT_INITIALIZATION,
  WAIT_FUTEX,
} WaitKind;

/* Whose object it is, where that changes how it is read or what it is called. */
typedef enum {
  MAKER_PTHREAD,
  MAKER_RUST,
  MAKER_CXX,
  MAKER_OPENMP,
  MAKER_MALLOC,
  MAKER_STDIO,
  MAKER_LIBC,    /* any other lock inside it */
  MAKER_RUNTIME, /* a language's, which gives it a noun or a name */
} WaitMaker;

typedef struct {
  WaitKind kind;
  WaitMaker maker;
  const char *system_call; /* NULL if its name is not known */
  guint frame;             /* the index of the Frame that waits; a handler may run above it */
  uint64_t object;         /* 0 if unknown */
  bool is_approximate;     /* `object` lies somewhere inside it */
  bool has_deadline;       /* so it cannot be part of a deadlock */
  bool is_shared;          /* another process may end it */
  bool is_for_writing;
  int32_t owner;   /* the thread that holds it or is joined; 0 if unknown */
  int owner_index; /* among the stacks, or -1 */
  bool is_owner_gone, is_owner_inferred;
  bool may_be_own;         /* it records no owner, and this thread has taken a lock before */
  bool may_have_readers;   /* a rwlock records none, so any thread but `owner` may hold it too */
  const char *noun, *name; /* such as "RLock", or "the GIL"; or NULL */
  const char *held; /* a lock that lets only its holder run the language, such as "the GIL" */
} Wait;

/* One for each stack, with the owners that the objects and the `runtimes` record. The caller frees
 * the array. */
Wait *waits_find(const GPtrArray *stacks, const GPtrArray *runtimes);

/* Who may be inferred to hold a lock, for having its address. */
typedef enum {
  SUSPECT_NOBODY,
  SUSPECT_HOLDERS,
  /* Also a thread with a std::shared_lock that is optimized out, which may be for another lock. */
  SUSPECT_READERS_TOO,
} Suspicion;

/* Adds owners that only the stacks show, and returns true if there are any. */
bool waits_add_holders(Inspector *inspector, const GPtrArray *stacks, Wait *waits,
                       Suspicion suspicion);

/* Where the C library keeps what it knows of a thread; the size is an upper bound. */
Range thread_record(const Process *process, const Thread *thread);

const char *wait_kind_name(WaitKind kind);

/* True if it runs, or is in a system call that is no wait, such as write or munmap. */
bool thread_is_at_work(const Stack *stack, const Wait *wait);

/* True for what some thread holds, and must let go of. */
static inline bool wait_is_for_lock(const Wait *wait) {
  return wait->kind == WAIT_MUTEX || wait->kind == WAIT_RWLOCK || wait->kind == WAIT_INITIALIZATION;
}

/* Each cycle is an array of indexes of stacks, each waiting for the next. */
GPtrArray *waits_find_cycles(const Wait *waits, guint count);
