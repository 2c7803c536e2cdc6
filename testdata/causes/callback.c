/* Threads that all make one call of a library, which holds its lock while it calls back. */
#include <pthread.h>

#include "started.h"

void query(void (*hook)(void));

#ifdef LIBRARY
pthread_mutex_t connection = PTHREAD_MUTEX_INITIALIZER;

void query(void (*hook)(void)) {
  pthread_mutex_lock(&connection);
  hook();
  pthread_mutex_unlock(&connection);
}
#else
static void fetch_rate(void) {
  int ends[2];
  char byte;
  if (pipe(ends) || read(ends[0], &byte, 1)) perror("peer");
}

static void *serve(void *unused) {
  query(fetch_rate);
  return unused;
}

int main(void) {
  pthread_t thread;
  for (int i = 0; i < 3; i++) pthread_create(&thread, NULL, serve, NULL);
  say_started();
  return pthread_join(thread, NULL);
}
#endif
