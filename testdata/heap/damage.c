/* damage BUG [in_thread]: prints the block that it damages and the one before, and crashes before
 * malloc can notice. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 40, MIDDLE = 20 };

static char *volatile blocks[COUNT];
static const char *bug;

/* NOLINTBEGIN(clang-analyzer-*): the bugs are the point. */
static int is(const char *name) { return strcmp(bug, name) == 0; }

static void overrun(char *block, int byte, size_t count) {
  memset(block, byte, malloc_usable_size(block) + count);
}

static void *run(void *unused) {
  size_t size = strstr(bug, "large") ? 2040 : is("one_zero") ? 248 : 40;
  for (int i = 0; i < COUNT; i++) blocks[i] = strcpy(calloc(size, 1), "hunter2-in-a-block");
  char *before = blocks[MIDDLE - 1];
  char *victim = blocks[MIDDLE];
  if (is("none")) overrun(before, 'x', 0);
  if (is("overflow")) overrun(before, 'x', 12);
  if (is("one_zero")) overrun(before, 0, 1);
  if (is("longer")) overrun(before, 0x41, 1);
  if (is("top_large")) {
    before = blocks[COUNT - 1];
    victim = before + malloc_usable_size(before) + sizeof(size_t);
    overrun(before, 'x', sizeof(size_t));
  }
  if (strstr(bug, "after_free")) {
    free(blocks[2]);
    free(victim);
    free(blocks[4]);
    memset(victim, strstr(bug, "zeros") ? 0 : 'x', 16);
  }
  if (is("twice")) {
    /* With the cache full, a fast bin checks only its first chunk. */
    for (int i = 0; i < 7; i++) free(blocks[i]);
    free(victim);
    free(blocks[MIDDLE + 2]);
    memset(victim + sizeof(size_t), 0, sizeof(size_t));
    free(victim);
  }
  printf("%p %p\n", victim, before);
  __builtin_trap();
  return unused;
}
/* NOLINTEND(clang-analyzer-*) */

int main(int argc, char **argv) {
  static char buffer[BUFSIZ];
  setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
  bug = argv[1];
  pthread_t thread;
  if (argc > 2 && pthread_create(&thread, NULL, run, NULL) == 0) pthread_join(thread, NULL);
  run(NULL);
}
