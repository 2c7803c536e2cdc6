/* Thread-local storage, without libthread_db. */
#pragma once

#include "coreinspect/value/value.h"

/* Where the module's thread-locals start in this thread. ABSENT_NOT_ALLOCATED means that the thread
 * never used any of them. */
Absence tls_block(Inspector *inspector, const Thread *thread, Module *module, uint64_t *address);

/* How often that has been asked: what was read without it is the same for every thread. */
uint64_t tls_lookup_count(const Inspector *inspector);
/* Counts a read of anything else that is one thread's. */
void tls_count_lookup(Inspector *inspector);
