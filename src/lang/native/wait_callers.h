/* Futex waits all look alike, so the functions that made one say what it is. */
#pragma once

#include "coreinspect/lang/native/frame_traits.h"
#include "coreinspect/lang/native/waits.h"

/* Sets the kind and the maker, from `wait->frame` outwards. */
void wait_classify(const Stack *stack, Wait *wait);

/* True for the join by which std::async's future waits for its thread. */
bool wait_is_for_async(const Stack *stack, const Wait *wait);

/* False if the function that the program called, to wait in this frame, takes no time limit. */
bool wait_may_be_timed(const Stack *stack, const Frame *frame);
