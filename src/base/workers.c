#include "coreinspect/base/workers.h"

#include <glib.h>

struct Workers {
  GThreadPool *pool;
  GMutex lock;
  GCond idle;
  unsigned pending;
};

typedef struct {
  void (*run)(void *data);
  void *data;
} Job;

static void run_job(void *item, void *owner) {
  g_autofree Job *job = item;
  Workers *workers = owner;
  job->run(job->data);
  g_mutex_lock(&workers->lock);
  if (--workers->pending == 0) g_cond_signal(&workers->idle);
  g_mutex_unlock(&workers->lock);
}

Workers *workers_create(unsigned thread_count) {
  Workers *workers = g_new0(Workers, 1);
  g_mutex_init(&workers->lock);
  g_cond_init(&workers->idle);
  workers->pool = g_thread_pool_new(run_job, workers, (int)thread_count, TRUE, NULL);
  return workers;
}

void workers_add(Workers *workers, void (*run)(void *data), void *data) {
  g_mutex_lock(&workers->lock);
  workers->pending++;
  g_mutex_unlock(&workers->lock);
  g_thread_pool_push(workers->pool, g_memdup2(&(Job){run, data}, sizeof(Job)), NULL);
}

void workers_finish(Workers *workers) {
  g_mutex_lock(&workers->lock);
  while (workers->pending) g_cond_wait(&workers->idle, &workers->lock);
  g_mutex_unlock(&workers->lock);
  g_thread_pool_free(workers->pool, FALSE, TRUE);
  g_cond_clear(&workers->idle);
  g_mutex_clear(&workers->lock);
  g_free(workers);
}
