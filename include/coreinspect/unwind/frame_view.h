/* A frame as the expression machine sees it, with entry values recovered through its callers. */
#pragma once

#include "coreinspect/debuginfo/location.h"
#include "coreinspect/unwind/stack.h"

/* It points into itself, so it must not be copied. */
typedef struct {
  FrameContext context; /* first, so that callbacks can get back here */
  const Stack *stack;
  const Frame *frame;
  unsigned depth; /* how many callers an entry value has been chased through */
  Registers registers;
  uint8_t vector_registers[32 * ARCH_VECTOR_SIZE];
} FrameView;

void frame_view_init(FrameView *view, const Stack *stack, const Frame *frame);
