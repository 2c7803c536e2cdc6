/* A pool of threads whose jobs may add further jobs. */
#pragma once

typedef struct Workers Workers;

/* The caller counts as one of the threads: it works in workers_finish. */
Workers *workers_create(unsigned thread_count);

/* Jobs start in the order they were added. */
void workers_add(Workers *workers, void (*run)(void *data), void *data);

/* For a job that one which is running will wait for: it starts before all others. */
void workers_add_first(Workers *workers, void (*run)(void *data), void *data);

/* Works until no job is left, then frees the pool. */
void workers_finish(Workers *workers);
