/* A pool of threads whose jobs may add further jobs. */
#pragma once

#include <stdbool.h>

typedef struct Workers Workers;

/* The caller counts as one of the threads: it works in workers_finish. */
Workers *workers_create(unsigned thread_count);

/* Jobs start in the order they were added. */
void workers_add(Workers *workers, void (*run)(void *data), void *data);

/* For a job that one which is running will wait for: it starts before all others. */
void workers_add_first(Workers *workers, void (*run)(void *data), void *data);

/* For a job that only fills idle time: it should stop once the workers are no longer busy. */
void workers_add_spare(Workers *workers, void (*run)(void *data), void *data);
bool workers_are_busy(Workers *workers);

/* Works until no job is left, then frees the pool. */
void workers_finish(Workers *workers);
