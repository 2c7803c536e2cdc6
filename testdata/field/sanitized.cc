// Bugs that a sanitizer finds.
#include <pthread.h>

#include <climits>
#include <cstdlib>

#include "action.h"

static int *volatile block;
static volatile int total;

BUG read_closed_session(int one) {
  block = new int[8]();
  delete[] block;
  total = block[one];
}

BUG fill_past_end(int one) {
  block = new int[8];
  memset(block, 0, 32 + one);
  total = 0;
}

BUG release_twice(int one) {
  block = static_cast<int *>(malloc(one));
  free(block);
  free(block);
  total = 0;
}

BUG add_to_balance(int one) { total = INT_MAX + one; }

BUG make_mask(int one) { total = 1 << (39 + one); }

BUG branch_on_unset(int one) {
  block = new int[8];
  if (block[one]) puts("set");
  total = 0;
}

static int visits, turn;

static void *count_visit(void *) {
  visits++;
  __atomic_store_n(&turn, 1, __ATOMIC_RELAXED);  // It orders the writes in time only.
  return nullptr;
}

BUG reset_visits(int one) {
  pthread_t thread;
  pthread_create(&thread, nullptr, count_visit, nullptr);
  while (!__atomic_load_n(&turn, __ATOMIC_RELAXED)) continue;
  visits = one;
  pthread_join(thread, nullptr);
  total = visits;
}

int main(int argc, char **argv) {
  return run(
      argc, argv,
      {ACTION(read_closed_session), ACTION(fill_past_end), ACTION(release_twice),
       ACTION(add_to_balance), ACTION(make_mask), ACTION(branch_on_unset), ACTION(reset_visits)});
}
