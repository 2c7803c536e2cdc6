/* coroutine HOW: faults under return addresses that no call left, in an unchanged program. */
#include <string.h>
#include <ucontext.h>

static int *volatile nowhere;
static char stack[1 << 16];

__attribute__((noinline)) static void body(void) { *nowhere = 1; }

/* As a string that is one too long for its buffer does. */
__attribute__((noinline)) static void nudge_return_address(void) {
  ((volatile char *)__builtin_frame_address(0))[sizeof(void *)] += 1;
}

__attribute__((noinline)) static void fault_under_nudged_caller(void) {
  ((volatile char *)__builtin_frame_address(0))[sizeof(void *)] += 1;
  *nowhere = 1;
}

__attribute__((noinline)) static int jump_on(int n) { return *nowhere + n; }
__attribute__((noinline)) static int tail_caller(int n) { return jump_on(n + 1); }

int main(int argc, char **argv) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&context, body, 0);
  if (strcmp(argv[argc - 1], "context") == 0) setcontext(&context);
  if (strcmp(argv[argc - 1], "nudge") == 0) nudge_return_address();
  if (strcmp(argv[argc - 1], "wild") == 0) ((void (*)(void))((char *)body + 2))();
  if (strcmp(argv[argc - 1], "outer") == 0) fault_under_nudged_caller();
  return tail_caller(argc) + 1;
}
