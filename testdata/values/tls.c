/* tls [DIRECTORY]: two threads with thread-locals in the program and, given their directory, in
 * libraries that were there from the start, opened, closed, and placed in static storage. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "../parked.h"
#include "expect.h"

typedef void (*Setter)(int);
void startup_set(int value);

__thread char odd_sized[3] = "ab";
__thread int program_local __attribute__((aligned(64))) = -1;
static Setter opened_set, closed_set, surplus_set;
static pthread_barrier_t step;
static const char *directory;

static void *open_library(const char *name, Setter *setter) {
  char text[4096];
  snprintf(text, sizeof text, "%s/lib%s.so", directory, name);
  void *library = dlopen(text, RTLD_NOW);
  if (!library) exit(1);
  snprintf(text, sizeof text, "%s_set", name);
  *setter = (Setter)dlsym(library, text);
  return library;
}

NOINLINE static void *worker(void *unused) {
  program_local = 20;
  startup_set(21);
  EXPECT_INT(program_local);
  EXPECT_TEXT("startup_local", "21");
  if (directory) {
    closed_set(666);
    surplus_set(23);
    EXPECT_TEXT("surplus_local", "23");
    EXPECT_TEXT("opened_local", "<not allocated>");
    /* It has the number of the closed library, whose block this thread still holds. */
    EXPECT_TEXT("successor_local", "<not allocated>");
  }
  pthread_barrier_wait(&step);
  for (;;) pause();
  return unused;
}

int main(int argc, char **argv) {
  directory = argc > 1 ? argv[1] : NULL;
  void *closed = NULL;
  if (directory) {
    open_library("opened", &opened_set);
    open_library("surplus", &surplus_set);
    closed = open_library("closed", &closed_set);
  }
  pthread_t thread;
  pthread_barrier_init(&step, NULL, 2);
  pthread_create(&thread, NULL, worker, NULL);
  pthread_barrier_wait(&step);
  program_local = 10;
  startup_set(11);
  EXPECT_INT(program_local);
  EXPECT_STRING(odd_sized);
  EXPECT_TEXT("startup_local", "11");
  if (directory) {
    Setter successor_set = NULL;
    dlclose(closed);
    open_library("successor", &successor_set);
    opened_set(12);
    surplus_set(13);
    successor_set(14);
    EXPECT_TEXT("opened_local", "12");
    EXPECT_TEXT("surplus_local", "13");
    EXPECT_TEXT("successor_local", "14");
  }
  wait_for_sleeping_threads(1);
  CRASH();
}
