/* owners SCENE: waits whose objects differ between C libraries. */
#include <pthread.h>
#include <string.h>

#include "started.h"

pthread_mutex_t lock;

static void *takes(void *unused) {
  pthread_mutex_lock(&lock);
  return unused;
}

int main(int argc, char **argv) {
  const char *scene = argv[argc - 1];
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  if (strcmp(scene, "robust") == 0) pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  if (strcmp(scene, "checked") == 0) pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
  if (strcmp(scene, "inheriting") == 0) pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
  pthread_mutex_init(&lock, &kind);
  pthread_mutex_lock(&lock);
  pthread_t thread;
  pthread_create(&thread, NULL, takes, NULL);
  say_started();
  pthread_join(thread, NULL);
  return 0;
}
