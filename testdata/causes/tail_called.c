/* A thread whose function ends in a tail call, so that its stack has no frame of this program. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *copy(void *text) { return strdup(text); }

static void release(void *block) { free(block); }

int main(int argc __attribute__((unused)), char **argv) {
  pthread_t thread;
  char *block = calloc(1, 64);
  if (strcmp(argv[1], "copy") == 0)
    pthread_create(&thread, NULL, copy, NULL);
  else
    pthread_create(&thread, NULL, (void *(*)(void *))(void (*)(void))release, block + 8);
  pthread_join(thread, NULL);
  free(block);
}
