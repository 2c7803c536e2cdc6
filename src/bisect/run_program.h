/* Starting other programs. No shell is involved, and none of them outlives this process. */
#pragma once

#include "coreinspect/bisect/outcome.h"

/* Runs a compiler to its end. `*output` gets its standard output and error; the caller frees it.
 * It is an error only if it cannot be started. */
bool run_tool(char **words, bool *succeeded, char **output, GError **error);

/* Runs the program under ptrace, without input or output. If a signal is about to kill it with a
 * core, that is written to `core_path` here, so kernel.core_pattern and `ulimit -c` play no part.
 * Sets the outcome's ending and code. */
bool run_program(char **words, double seconds, const char *core_path, Outcome *outcome,
                 GError **error);
