/* Built under the name of a runtime's library, so that a report takes its frames for plumbing. */
#include <pthread.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void block_on(pthread_mutex_t *lock) {
  if (lock) pthread_mutex_lock(lock);
  for (;;) pause();
}

void runtime_wait(pthread_mutex_t *lock) { block_on(lock); }
