/* Whose code a frame is in, and so which frame is to blame. */
#pragma once

#include "coreinspect/lang/frames.h"

/* In the order of who is blamed sooner. */
typedef enum {
  CODE_REPORTER, /* only reports an error that its caller found */
  CODE_RUNTIME,  /* of C, C++ or Rust, or a language's standard library */
  CODE_LIBRARY,  /* installed code that the user's program calls */
  CODE_USER,
} CodeOwner;

/* A language judges its own frames. This is how profiles add to that, and to native ones. */
typedef struct {
  bool (*is_skipped)(const void *data, LogicalFrame frame);
  void *data;
  uint64_t linked_libc; /* where the C library's code starts in a static program, or 0 */
} Classifier;

uint64_t find_linked_libc(const Process *process);

/* These go by the name alone. */
bool symbol_is_of_runtime(const char *symbol);
bool function_ends_program(const char *function);
/* The main thread too. */
bool function_starts_thread(const char *function);

bool file_is_toolchains(const char *path);
bool file_is_header(const char *path);
/* A function of a few lines in a header, which only does what its caller says. */
bool source_is_accessor(const SourceFrame *source);
bool frame_is_sanitizers(const Frame *frame);
bool symbol_is_rust(const char *symbol);

CodeOwner frame_owner(const Classifier *classifier, LogicalFrame frame);

static inline bool frame_is_plumbing(const Classifier *classifier, Position position) {
  return frame_owner(classifier, (LogicalFrame){.position = position}) <= CODE_RUNTIME;
}

/* The number of the first native frame from `start` that is the user's; failing that a library's,
 * or `start`. */
uint32_t stack_blame(const Classifier *classifier, const Stack *stack, uint32_t start);

/* The same, but an interpreter is not the user's code if it has called a library's. */
uint32_t thread_blame(const Classifier *classifier, const LogicalThread *thread, uint32_t start);

/* The index of the frame that the same rule picks among those of runtimes, or UINT32_MAX. */
uint32_t runtime_blame(const Classifier *classifier, FrameList list);
