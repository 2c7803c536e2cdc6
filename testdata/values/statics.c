/* Two functions each have a static called `job`, which the compilers tell apart in their own ways.
 */
#include "expect.h"

struct task {
  int id;
  int *slot;
};

NOINLINE int store(struct task *task) { return *task->slot = task->id; }

NOINLINE long *spare(void) {
  static long job[4] = {1};
  return job;
}

int main(void) {
  static struct task job = {7, NULL};
  ESCAPE(*spare());
  ESCAPE(job);
  return store(&job) + 1;
}
