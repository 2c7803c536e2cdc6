#pragma once

#include <stdbool.h>

/* Fills descriptors 0, 1 and 2 if they are closed, as they are for a core_pattern handler. A file
 * or a socket would otherwise take their place, and get what is meant for them. */
void standard_streams_reserve(void);

/* True in a program of kernel.core_pattern, and in what that starts. */
bool is_run_by_kernel(void);
