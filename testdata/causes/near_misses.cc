// near_misses BUG: crashes that look like another kind, or that another thread reports.
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <thread>

#define NOINLINE __attribute__((noinline))

volatile long sink;
int *primary, *backup, use_primary = 1;

namespace core {
NOINLINE int load(const int *slot) { return *slot + 1; }
}  // namespace core

NOINLINE void *underrun(void *) {
  volatile char buffer[64];
  for (volatile long i = 63;; i = i - 1) sink = buffer[i];
}

NOINLINE int at(const int *base, long index) { return base[index]; }
NOINLINE int choose() { return *(use_primary ? primary : backup); }
NOINLINE void read_through(unsigned long pointer) { sink = reinterpret_cast<long *>(pointer)[2]; }

NOINLINE void in_worker() { sink = core::load(primary); }

void raise_again(int number) {
  signal(number, SIG_DFL);
  kill(getpid(), number);
  for (;;) pause();
}

void forbid(unsigned number) {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                         BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
                         BPF_STMT(BPF_RET, SECCOMP_RET_TRAP), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  sock_fprog program = {4, steps};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  printf("%u\n", number);
  fflush(stdout);
}

void start_timer() {
  sigevent event = {};
  event.sigev_signo = SIGABRT;
  timer_t timer;
  itimerspec soon = {{}, {0, 50000000}};
  for (int i = 0; i < 2; i++) timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &soon, nullptr);
}

// The library's function calls back, and is gone when that returns.
void *plugin;
void unload() { dlclose(plugin); }

int main(int argc, char **argv) {
  std::string bug = argv[argc - 1];
  pthread_t other;
  if (bug == "underrun") {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_create(&other, &small, underrun, nullptr);
    pause();
  }
  if (bug == "bad_index") {
    int *table = new int[16];
    sink = at(table, 4 - reinterpret_cast<long>(table) / 4);
  }
  if (bug == "ternary") sink = choose();
  if (bug == "poison") read_through(0x5a5a5a5a5a5a5a5a);
  if (bug == "near_poison") read_through(0x5a5a5a5a5a5b0000);
  if (bug == "own_core") sink = core::load(primary);
  if (bug == "raised_by_kill") signal(SIGSEGV, raise_again), std::thread(in_worker).join();
  if (bug == "at_exit") atexit(in_worker), exit(0);
  if (bug == "seccomp") forbid(SYS_setpriority), syscall(SYS_setpriority, 0, 0, 5);
  if (bug == "timer") start_timer(), pause();
  if (bug == "unloaded") {
    plugin = dlopen(argv[1], RTLD_NOW);
    reinterpret_cast<void (*)(void (*)())>(dlsym(plugin, "call_back"))(unload);
  }
  return 0;
}
