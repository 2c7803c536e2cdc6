/* What ties a worker thread to the thread whose work it does. Threads go by their index among the
 * stacks, and -1 is none. */
#pragma once

#include "coreinspect/lang/native/frame_traits.h"
#include "coreinspect/lang/native/waits.h"

typedef struct {
  int index;
  bool is_inferred;
} Tie;

/* True for a thread that an OpenMP runtime has started. */
bool is_openmp_worker(const Stack *stack);

/* The thread that began the parallel region which such a worker runs. */
Tie team_find_leader(Inspector *inspector, const GPtrArray *stacks, const Stack *worker);

/* The memory that a worker's present job leads to. */
typedef struct Job Job;
Job *job_read(const Stack *worker);
void job_destroy(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_destroy)

/* The thread that waits on a future of the job, or on something in its own stack that the job has.
 */
Tie job_find_waiter(const Job *job, const GPtrArray *stacks, const Wait *waits);

bool job_points_into(const Job *job, Range range);

/* True if both were started to run the same loop, as the threads of a pool are. */
bool are_of_one_pool(const Stack *a, const Stack *b);
