/* Whose code a frame is in. */
#pragma once

#include "coreinspect/runtime/frameworks.h"

typedef enum {
  CODE_RUNTIME, /* of C, C++ or Rust, or something that only reports errors */
  CODE_SYSTEM,  /* a library of the system that the user's program calls */
  CODE_USER,
} CodeOwner;

CodeOwner frame_owner(const Frameworks *frameworks, Position position);

/* The first frame from `start` that is the user's; failing that a system library's, or `start`. */
uint32_t stack_blame(const Frameworks *frameworks, const Stack *stack, uint32_t start);
