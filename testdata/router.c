/* The README's sample: idle workers, and a route whose connection has no peer. */
#include <pthread.h>
#include <stdio.h>

enum { WORKERS = 16 };

struct peer {
  char host[40];
  int port;
};

struct conn {
  int id;
  struct peer *peer;
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_ready = PTHREAD_COND_INITIALIZER;
static int waiting;
int jobs;

static int conn_key(const struct conn *c) {
  int key = c->id * 65536;
  return key + c->peer->port;
}

__attribute__((noinline)) int route(const struct conn *c, const char *header) {
  printf("routing %.3s\n", header);
  return conn_key(c) % WORKERS;
}

static void *idle(void *unused) {
  pthread_mutex_lock(&queue_lock);
  waiting++;
  while (!jobs) pthread_cond_wait(&queue_ready, &queue_lock);
  pthread_mutex_unlock(&queue_lock);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t worker;
  for (int i = 0; i < WORKERS; i++) pthread_create(&worker, NULL, idle, NULL);
  for (int ready = 0; ready < WORKERS; sched_yield()) {
    pthread_mutex_lock(&queue_lock);
    ready = waiting;
    pthread_mutex_unlock(&queue_lock);
  }
  char header[] = "GET /?token=hunter2";
  struct conn c = {argc, (struct peer *)argv[argc]};
  return route(&c, header) > 0;
}
