#pragma once

typedef enum {
  ONLY_STOPPED = 1 << 0,        /* nothing went wrong in this thread, so a deadlock outranks it */
  SIGNED_BY_RECURSION = 1 << 1, /* which function of the cycle ran out of stack is chance */
  SIGNED_BY_WAITERS = 1 << 2,
  SIGNED_BY_ONE_FRAME = 1 << 3, /* its callers are whatever an overrun spared */
  SIGNED_BY_RANK = 1 << 4,      /* a function may have several checks that say the same */
} CauseTraits;

/* Each kind, its name in reports, its traits, and the rule that looks for it. The rules are tried
 * in this order. A kind with `no_rule` is found by another's rule, or by a reader of last words. */
#define CAUSE_KINDS(X)                                                      \
  X(BAD_ADDRESS, "bad-address", 0, rule_fault)                              \
  X(NULL_DEREFERENCE, "null-dereference", 0, no_rule)                       \
  X(NULL_CALL, "null-call", 0, no_rule)                                     \
  X(READ_ONLY_WRITE, "read-only-write", 0, no_rule)                         \
  X(STACK_OVERFLOW, "stack-overflow", SIGNED_BY_RECURSION, no_rule)         \
  X(STACK_CORRUPTION, "stack-corruption", SIGNED_BY_ONE_FRAME, no_rule)     \
  X(USE_AFTER_FREE, "use-after-free", 0, no_rule)                           \
  X(FILE_MAPPING, "file-mapping", 0, no_rule)                               \
  X(UNLOADED_CODE, "unloaded-code", 0, no_rule)                             \
  X(ILLEGAL_INSTRUCTION, "illegal-instruction", 0, rule_instruction)        \
  X(DIVISION_BY_ZERO, "division-by-zero", 0, no_rule)                       \
  X(DIVISION_OVERFLOW, "division-overflow", 0, no_rule)                     \
  X(TRAP, "trap", SIGNED_BY_RANK, no_rule)                                  \
  X(BARE_ABORT, "abort", ONLY_STOPPED | SIGNED_BY_RANK, rule_abort)         \
  X(ABORT, "abort", SIGNED_BY_RANK, no_rule)                                \
  X(HEAP_CORRUPTION, "heap-corruption", 0, no_rule)                         \
  X(ASSERTION, "assertion", SIGNED_BY_RANK, no_rule)                        \
  X(UNCAUGHT_EXCEPTION, "uncaught-exception", SIGNED_BY_RANK, no_rule)      \
  X(PANIC, "panic", SIGNED_BY_RANK, no_rule)                                \
  X(TERMINATE, "terminate", 0, no_rule)                                     \
  X(OUT_OF_MEMORY, "out-of-memory", 0, no_rule)                             \
  X(SANITIZER, "sanitizer", 0, no_rule)                                     \
  X(FORBIDDEN_SYSTEM_CALL, "forbidden-system-call", 0, rule_forbidden_call) \
  X(KILLED, "killed", ONLY_STOPPED, rule_sent_signal)                       \
  X(SNAPSHOT, "snapshot", ONLY_STOPPED, no_rule)                            \
  X(DEADLOCK, "deadlock", SIGNED_BY_WAITERS, no_rule)                       \
  X(HANG, "hang", SIGNED_BY_WAITERS, no_rule)                               \
  X(UNKNOWN, "unknown", 0, rule_unknown)

#define CAUSE_CONSTANT(kind, name, traits, rule) CAUSE_##kind,
typedef enum { CAUSE_KINDS(CAUSE_CONSTANT) } CauseKind;

const char *cause_kind_name(CauseKind kind);
CauseTraits cause_kind_traits(CauseKind kind);
