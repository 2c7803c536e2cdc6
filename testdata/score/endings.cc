// Ends as its first argument says, at any level of optimization.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace shop {
volatile int sink;
int *volatile nowhere;
thread_local int ticket;

__attribute__((noinline)) void *fail(void *) {
  int spent = sink + 5;
  ticket = 77;
  sink = spent;
  sink = 0;
  *nowhere = 1;
  return nullptr;
}
}  // namespace shop

static void give_up(int) { _exit(3); }

int main(int, char **argv) {
  const char *how = argv[1];
  if (strcmp(how, "hang") == 0) pause();
  if (strcmp(how, "kill") == 0) raise(SIGTERM);
  if (strcmp(how, "handle") == 0) signal(SIGSEGV, give_up);
  // The second argument is a file that is there on every other run.
  if (strcmp(how, "sometimes") == 0 && unlink(argv[2]) != 0) return fclose(fopen(argv[2], "w"));
  if (strcmp(how, "thread") == 0) {
    const size_t size = 64UL << 30;
    void *sparse = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sparse != MAP_FAILED) static_cast<char *>(sparse)[size / 2] = 1;
    pthread_t thread;
    pthread_create(&thread, nullptr, shop::fail, nullptr);
    pthread_join(thread, nullptr);
  }
  if (strcmp(how, "exit") != 0) shop::fail(nullptr);
  return 0;
}
