/* Not a GThreadPool, whose threads outlive it, and which hangs in a child if used before a fork.
 * The locks are pthread's, here and elsewhere, because ThreadSanitizer cannot see GLib's. */
#include "coreinspect/base/workers.h"

#include <glib.h>
#include <pthread.h>

#include "coreinspect/base/error.h"

typedef struct {
  void (*run)(void *data);
  void *data;
  bool is_spare;
} Job;

struct Workers {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  GQueue jobs;
  unsigned needed;  /* jobs not yet done, without the spare ones */
  unsigned pending; /* jobs not yet done, and one more until workers_finish */
  unsigned thread_count;
  pthread_t threads[];
};

static void *work(void *data) {
  Workers *workers = data;
  pthread_mutex_lock(&workers->lock);
  while (workers->pending) {
    g_autofree Job *job = g_queue_pop_head(&workers->jobs);
    if (!job) {
      pthread_cond_wait(&workers->changed, &workers->lock);
      continue;
    }
    pthread_mutex_unlock(&workers->lock);
    job->run(job->data);
    pthread_mutex_lock(&workers->lock);
    workers->pending--;
    workers->needed -= !job->is_spare;
  }
  pthread_cond_broadcast(&workers->changed);
  pthread_mutex_unlock(&workers->lock);
  return NULL;
}

Workers *workers_create(unsigned thread_count) {
  /* GLib sets up a lock with its first error, in a way that ThreadSanitizer cannot see either. */
  g_error_free(g_error_new_literal(COREINSPECT_ERROR, ERROR_INPUT, ""));
  Workers *workers = g_malloc(sizeof *workers + thread_count * sizeof(pthread_t));
  *workers = (Workers){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .pending = 1};
  for (unsigned i = 1; i < thread_count; i++)
    if (!pthread_create(&workers->threads[workers->thread_count], NULL, work, workers))
      workers->thread_count++;
  return workers;
}

static void add(Workers *workers, void (*push)(GQueue *, void *), Job job) {
  pthread_mutex_lock(&workers->lock);
  push(&workers->jobs, g_memdup2(&job, sizeof job));
  workers->pending++;
  workers->needed += !job.is_spare;
  pthread_mutex_unlock(&workers->lock);
  pthread_cond_signal(&workers->changed);
}

void workers_add(Workers *workers, void (*run)(void *data), void *data) {
  add(workers, g_queue_push_tail, (Job){run, data, false});
}

void workers_add_first(Workers *workers, void (*run)(void *data), void *data) {
  add(workers, g_queue_push_head, (Job){run, data, false});
}

void workers_add_spare(Workers *workers, void (*run)(void *data), void *data) {
  add(workers, g_queue_push_tail, (Job){run, data, true});
}

bool workers_are_busy(Workers *workers) {
  pthread_mutex_lock(&workers->lock);
  bool are_busy = workers->needed;
  pthread_mutex_unlock(&workers->lock);
  return are_busy;
}

void workers_finish(Workers *workers) {
  pthread_mutex_lock(&workers->lock);
  workers->pending--;
  pthread_mutex_unlock(&workers->lock);
  work(workers);
  for (unsigned i = 0; i < workers->thread_count; i++) pthread_join(workers->threads[i], NULL);
  g_free(workers);
}
