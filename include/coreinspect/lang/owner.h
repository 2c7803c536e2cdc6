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

/* A language judges its own frames. This is how profiles add to what is known of native ones. */
typedef struct {
  bool (*is_reporter)(const void *data, const char *function);
  const void *data;
} Classifier;

CodeOwner frame_owner(const Classifier *classifier, LogicalFrame frame);

static inline bool frame_is_plumbing(const Classifier *classifier, Position position) {
  return frame_owner(classifier, (LogicalFrame){.position = position}) <= CODE_RUNTIME;
}

/* The number of the first native frame from `start` that is the user's; failing that a library's,
 * or `start`. */
uint32_t stack_blame(const Classifier *classifier, const Stack *stack, uint32_t start);

/* The index of the frame that the same rule picks among those of runtimes, or UINT32_MAX. */
uint32_t runtime_blame(const Classifier *classifier, FrameList list);
