/* Not a GThreadPool, whose threads outlive it, and which hangs in a child if used before a fork. */
#include "coreinspect/base/workers.h"

#include <glib.h>

struct Workers {
  GAsyncQueue *jobs;
  GPtrArray *threads;
  int pending; /* jobs not yet done, and one more until workers_finish */
};

typedef struct {
  void (*run)(void *data);
  void *data;
} Job;

/* The pool itself, in the queue, tells a thread to stop. */
static void count_as_done(Workers *workers) {
  if (!g_atomic_int_dec_and_test(&workers->pending)) return;
  for (guint i = 0; i <= workers->threads->len; i++) g_async_queue_push(workers->jobs, workers);
}

static void *work(void *data) {
  Workers *workers = data;
  for (Job *job; (job = g_async_queue_pop(workers->jobs)) != data; count_as_done(workers)) {
    job->run(job->data);
    g_free(job);
  }
  return NULL;
}

Workers *workers_create(unsigned thread_count) {
  Workers *workers = g_new(Workers, 1);
  *workers = (Workers){g_async_queue_new(), g_ptr_array_new(), .pending = 1};
  for (unsigned i = 1; i < thread_count; i++) {
    GThread *thread = g_thread_try_new("worker", work, workers, NULL);
    if (thread) g_ptr_array_add(workers->threads, thread);
  }
  return workers;
}

static Job *count_as_pending(Workers *workers, Job job) {
  g_atomic_int_inc(&workers->pending);
  return g_memdup2(&job, sizeof job);
}

void workers_add(Workers *workers, void (*run)(void *data), void *data) {
  g_async_queue_push(workers->jobs, count_as_pending(workers, (Job){run, data}));
}

void workers_add_first(Workers *workers, void (*run)(void *data), void *data) {
  g_async_queue_push_front(workers->jobs, count_as_pending(workers, (Job){run, data}));
}

void workers_finish(Workers *workers) {
  count_as_done(workers);
  work(workers);
  for (guint i = 0; i < workers->threads->len; i++) g_thread_join(workers->threads->pdata[i]);
  g_ptr_array_unref(workers->threads);
  g_async_queue_unref(workers->jobs);
  g_free(workers);
}
