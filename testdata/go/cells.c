// go:build cgo

#include <assert.h>
#include <pthread.h>

int calledBack(int n);

__attribute__((noinline)) int read_cell(const int *cell) { return *cell + 1; }
int call_back(int n) { return calledBack(n) + 1; }
void check_balance(int n) { assert(n >= 0); }
static void *work(void *cell) { return (char *)cell + read_cell(cell); }

static void *visit(void *cell) { return (char *)cell + call_back(1); }

void start_thread_of_c(int calls_back) {
  pthread_t thread;
  pthread_create(&thread, NULL, calls_back ? visit : work, NULL);
  pthread_join(thread, NULL);
}
