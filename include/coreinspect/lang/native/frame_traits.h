/* What a native frame runs and holds, as far as that shows without debug info. */
#pragma once

#include "coreinspect/unwind/stack.h"

enum { WAIT_FRAMES_EXAMINED = 64 };

bool frame_is_of_malloc(const Frame *frame);
bool frame_is_of_openmp(const Frame *frame);

/* True if a part of its name, or of an inlined function's, is the fragment. A list ends with NULL.
 */
bool frame_is_named(const Frame *frame, const char *fragment);
bool frame_is_named_any(const Frame *frame, const char *const *fragments);

/* Where the frame's function starts, or 0. */
uint64_t frame_function(const Frame *frame);

bool frame_has_in_register(const Stack *stack, const Frame *frame, uint64_t value);

/* Visits the registers that the frame may keep a value in, and then the words of its stack. */
void frame_visit_words(const Stack *stack, const Frame *frame,
                       void (*visit)(uint64_t word, bool is_in_register, void *data), void *data);

/* The index past the last frame that is worth a look, and was not found by scanning. */
guint stack_examined_end(const Stack *stack);
