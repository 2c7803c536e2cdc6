/* What the C, C++ and Rust runtimes leave in memory as a program dies. None of it needs DWARF. */
#pragma once

#include "coreinspect/value/value.h"

/* What glibc said for assert, malloc or another check, or NULL. The caller frees it. */
char *glibc_abort_message(Inspector *inspector);

/* "NOT_FOUND: no such user" for the failed absl::Status at `address`, or NULL. The caller frees it.
 * `*message_start` is set to where any message starts. */
char *abseil_status_text(const Process *process, uint64_t address, size_t *message_start);

typedef struct {
  const char *type;
  char *what;      /* NULL unless it is proven to be what what() returns; the caller frees it */
  size_t preamble; /* how much of it line one can do without */
  uint64_t terminate_handler;
  uint64_t unwind_header; /* what the unwinder knows it by */
  bool found_no_handler;  /* no catch block was ever chosen for it */
  bool is_rethrown;
} CxxException;

/* The exception that the thread is handling, as std::terminate does with an uncaught one. */
bool cxx_current_exception(Inspector *inspector, const Thread *thread, CxxException *exception);

typedef struct {
  char *text, *file; /* the caller frees both; the text may be NULL */
  unsigned line, column;
} RustPanic;

/* Sets the file, the line and the column from a core::panic::Location. */
bool rust_read_place(const Process *process, uint64_t address, RustPanic *panic);

/* The panic whose frames lie on the stack from `sp` upwards. */
bool rust_find_panic(const Process *process, uint64_t sp, RustPanic *panic);
