#pragma once

#include "builder.h"

/* Sets the thread's "frames" and "folds". */
void put_frames(Builder *builder, json_t *thread, const Stack *stack);
