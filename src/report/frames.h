#pragma once

#include "builder.h"

/* Sets the thread's "frames" and "folds". */
void put_frames(Builder *builder, json_t *thread, const Stack *stack);

json_t *build_frame(Builder *builder, Position position, bool with_locals);
json_t *build_thread(Builder *builder, const Stack *stack, guint group, bool leads_group);
json_t *build_registers(Builder *builder, const Registers *registers);

/* Appends the folds of runtime frames among those numbered from `start` up to `end`. */
void add_runtime_folds(Builder *builder, const Stack *stack, uint32_t start, uint32_t end,
                       json_t *folds);
