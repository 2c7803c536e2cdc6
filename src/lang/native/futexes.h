/* What the readers of waits share. */
#pragma once

#include "wait_callers.h"

/* The process's threads, by what its locks know them by. */
typedef struct {
  const Process *process;
  bool is_musl, knows_layout;
  GHashTable *by_tid;  /* Thread */
  GHashTable *awaited; /* the first argument of each thread's system call */
  GArray *records;
} Threads;

Threads threads_index(const Process *process);
void threads_clear(Threads *threads);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Threads, threads_clear)

const Thread *thread_with_id(const Threads *threads, uint32_t tid);
/* The thread whose record in the C library holds `address`. */
const Thread *thread_with_record(const Threads *threads, uint64_t address);
/* False if the core has another id for the thread than the process had. */
bool knows_own_id(const Threads *threads, const Thread *thread);

static inline uint32_t word32(const Threads *threads, uint64_t address) {
  return process_uint_or_zero(threads->process, address, sizeof(uint32_t));
}

/* By the arguments of a call of futex. */
bool is_futex_wait(const uint64_t *arguments);
void read_futex(const Threads *threads, const Stack *stack, const uint64_t *arguments, Wait *wait);

/* For a thread that may be asleep because the kernel has refused it a lock. */
void read_refusal(const Threads *threads, const Stack *stack, Wait *wait);
