/* Stacks that CFI alone does not explain. The argument picks one. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

volatile int sink;
int *volatile nowhere;
void (*volatile callback)(void);

NOINLINE void fault(void) { *nowhere = 1; }

NOINLINE void dispatch(void) {
  callback();
  sink++;
}

NOINLINE void on_signal(int number) {
  sink = number;
  abort();
}

NOINLINE void on_first_signal(int number) {
  sink = number;
  fault();
  sink++;
}

static void handle(int number, void (*handler)(int), int flags) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  sigaction(number, &action, NULL);
}

NOINLINE void recurse(void) {
  if (sink >= 0) recurse();
  sink++;
}

/* Recursion that follows its input has no cycle. */
NOINLINE void wander(uint32_t path, int depth) {
  uint32_t next = path * 1664525U + 1013904223U;
  if (depth == 0) {
    fault();
  } else if (next >> 30 == 0) {
    wander(next, depth - 1);
    sink += 2;
  } else if (next >> 30 == 1) {
    wander(next + 1, depth - 1);
    sink *= 3;
  } else {
    wander(next + 2, depth - 1);
    sink ^= 5;
  }
  sink++;
}

NOINLINE void smash(void) {
  memcpy((void **)__builtin_frame_address(0) + 1, "SECRETXY", sizeof(void *));
  fault();
  sink++;
}

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
#define COMPILED "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"
/* push %rbp; mov %rsp,%rbp; lea back(%rip),%rax; push %rax; jmp over; back: pop %rbp; ret; over: */
#define INTERPRETED "\x55\x48\x89\xe5\x48\x8d\x05\x03\x00\x00\x00\x50\xeb\x02\x5d\xc3" COMPILED

static void call_generated_code(const char *code, size_t size) {
  char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, code, size);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  ((void (*)(void (*)(void)))page)(dispatch);
}

static void switch_to_coroutine(void) {
  static char stack[1 << 16];
  static ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&coroutine, dispatch, 0);
  setcontext(&coroutine);
}

int main(int argc, char **argv) {
  const char *mode = argc > 1 ? argv[1] : "";
  char alternate[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  callback = fault;
  if (strstr(mode, "handled"))
    handle(SIGSEGV, on_signal, strstr(mode, "overflow") ? SA_ONSTACK : 0);
  if (strstr(mode, "null-call")) callback = NULL;
  if (strstr(mode, "wild-call")) callback = (void (*)(void))0x1234000;
  if (strstr(mode, "data-call")) callback = (void (*)(void)) & sink;
  if (strstr(mode, "overflow")) callback = recurse;
  if (strstr(mode, "smash")) callback = smash;
  if (strstr(mode, "nested")) {
    handle(SIGUSR1, on_first_signal, 0);
    raise(SIGUSR1);
  }
  if (strstr(mode, "wander")) wander(argc, 5000);
  if (strstr(mode, "generated")) call_generated_code(COMPILED, sizeof COMPILED);
  if (strstr(mode, "interpreted")) call_generated_code(INTERPRETED, sizeof INTERPRETED);
  if (strstr(mode, "coroutine")) switch_to_coroutine();
  if (strstr(mode, "vdso")) clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)nowhere);
  dispatch();
  return sink;
}
