/* What the rules for waiting threads share. */
#pragma once

#include "coreinspect/lang/native/frame_traits.h"
#include "rules.h"

typedef enum {
  STOPPED_BY_OWN_WORK,
  STOPPED_BY_SNAPSHOT, /* or by SIGQUIT, which only asks for a look */
  STOPPED_BY_WATCHDOG, /* a signal from outside or from a timer, or a thread that only keeps time */
} StopReason;

typedef struct {
  Diagnosis *diag;
  const GPtrArray *stacks;
  Wait *waits;
  StopReason reason;
  /* These leave out the thread that ended the process. Only another thread can wake a sleeper. */
  guint threads, running, sleepers;
} Scene;

/* watchdog.c. `*watchdog` is set to the index of the thread that sent the signal, or -1.
 * `has_said_why` is true if the last words are those of a watchdog. */
StopReason find_stop_reason(Inspector *inspector, const GPtrArray *stacks, bool has_said_why,
                            int *watchdog);

/* hang.c: what keeps threads waiting without a cycle. True if that has picked a thread to blame. */
bool explain_blockage(const Scene *scene);

/* deadlock.c: makes a thread the subject, with the frame in which it waits. */
void blame_waiter(const Scene *scene, int index);
void conclude_stuck(const Scene *scene, CauseKind kind, const char *headline);
/* Cites what one thread waits for. */
void note_wait(const Scene *scene, int index);

/* pools.c: how the threads that wait for a lock differ from its holder. */
typedef struct {
  bool has_stranger;     /* a waiter runs none of the holder's functions */
  bool has_other_errand; /* or at least does not ask for the lock in one of them */
  bool lacks_frames;     /* to tell */
} Likeness;

void compare_with_holder(const Stack *waiter, const Stack *holder, Likeness *likeness);
bool waits_for_work(const Wait *wait);
bool may_be_pool(const Likeness *likeness, const Wait *holder);

/* spinning.c: true if the thread's loop has no way out, or none unless another thread writes. */
bool is_spinning(Diagnosis *diag, const Stack *stack, bool is_alone);

/* wait_text.c. The caller frees each. */
/* "db.mu" or "malloc's lock"; NULL if the object has no name. */
char *wait_object_name(const Facts *facts, const Wait *wait);
/* That name, or else "mutex 0x1234". */
char *wait_object_text(const Facts *facts, const Wait *wait);
