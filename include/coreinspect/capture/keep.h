/* Chooses the memory of a small core. To keep some is to read it while the core is recording. */
#pragma once

#include "coreinspect/unwind/stack.h"

/* What analyses have found out about a core. Each array holds Ranges. */
typedef struct {
  GArray *read;         /* by them, or by any debugger */
  GArray *first_stacks; /* of the threads that crashed or are blamed */
  GArray *other_stacks;
  GArray *near_globals; /* of the program, and of the modules on the stacks */
  GArray *other_globals;
} Needs;

Needs *needs_create(void);
void needs_destroy(Needs *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Needs, needs_destroy)

/* After the analyses of a core that is recording. It reads what debuggers need, too. */
Needs *needs_collect(const GPtrArray *stacks, const Stack *blamed);

/* Records anew: the needs and the stacks, and then what is most useful, as long as the shrunk core
 * stays within `size`. It uses no file, so it is quick. */
void keep_memory(Core *core, const Needs *needs, uint64_t size);
