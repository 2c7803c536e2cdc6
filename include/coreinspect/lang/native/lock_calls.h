/* What a function's code shows of the locks that it holds. */
#pragma once

#include "coreinspect/value/value.h"

/* Keeps what is read, since many threads are in the same places. */
typedef struct LockCalls LockCalls;

LockCalls *lock_calls_create(Inspector *inspector);
void lock_calls_destroy(LockCalls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockCalls, lock_calls_destroy)

/* uint64_t, for each call that may have taken a lock before the frame's own instruction, with no
 * release since: the lock's address if that is a constant, or else 0. */
const GArray *locks_taken_by(LockCalls *calls, const Frame *frame);
