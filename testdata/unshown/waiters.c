/* waiters idle|lock|key: crashes while threads wait in a runtime's library. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void runtime_wait(pthread_mutex_t *lock);

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int started_count;
static _Atomic pid_t tids[2];

static void wait_with(uint32_t piece, pthread_mutex_t *lock) {
  tids[started_count++] = gettid();
  runtime_wait(lock);
  printf("%u\n", piece);
}

static void *serve(void *lock) {
  wait_with(0, lock);
  return NULL;
}

static void *hold(void *pieces) {
  const uint32_t *given = pieces;
  uint32_t second = given[1];
  uint32_t third = given[2];
  uint32_t fourth = given[3];
  wait_with(given[0], NULL);
  printf("%u %u %u\n", second, third, fourth);
  return NULL;
}

static int is_asleep(pid_t tid) {
  char text[256];
  snprintf(text, sizeof text, "/proc/self/task/%d/stat", tid);
  FILE *file = fopen(text, "r");
  if (!file) return 0;
  int is_found = fgets(text, sizeof text, file) && strstr(text, ") S ");
  fclose(file);
  return is_found;
}

int main(int argc, char **argv) {
  static uint32_t key[] = {0x9e3c71a5, 0xc4f1285b, 0x7ab6d90e, 0xe52d8c37};
  static uint32_t counts[] = {0x9e3c71a5, 1, 2, 3};
  const char *mode = argc > 1 ? argv[1] : "";
  pthread_t thread;
  pthread_mutex_lock(&ledger);
  if (strcmp(mode, "key") == 0) {
    pthread_create(&thread, NULL, hold, key);
    pthread_create(&thread, NULL, hold, counts);
  } else {
    pthread_create(&thread, NULL, serve, NULL);
    pthread_create(&thread, NULL, serve, strcmp(mode, "lock") == 0 ? &ledger : NULL);
  }
  while (!is_asleep(tids[0]) || !is_asleep(tids[1])) usleep(1000);
  __builtin_trap();
}
