/* team SCENE: an OpenMP team of which one thread is late, or which has nothing to do. */
#include <string.h>

#include "started.h"

int omp_get_thread_num(void);

static int empty_pipe[2];
static volatile long sink;

__attribute__((noinline)) static void load_input(void) {
  char byte;
  sink = read(empty_pipe[0], &byte, 1);
}

int main(int argc, char **argv) {
  int is_late = strcmp(argv[1], "late") == 0;
  sink = pipe(empty_pipe) + argc;
#pragma omp parallel num_threads(3)
  {
#pragma omp barrier
    if (omp_get_thread_num() == 1) {
      printf("%d\n", gettid());
      fflush(stdout);
      say_started();
      if (is_late) load_input();
    }
#pragma omp barrier
    sink = 1;
  }
  load_input();
}
