/* aarch64: writes to tagged memory; given an argument, through a pointer with another tag. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { TAGGED = 0x20 }; /* PROT_MTE, which only aarch64's headers have */

/* qemu's cores have the signal's details only in a handler's frame. */
static void on_fault(int number, siginfo_t *info, void *context) {
  if (number && info && context) abort();
}

int main(int argc, char **argv) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | PR_MTE_TCF_SYNC, 0, 0, 0);
  char *cell =
      mmap(NULL, 4096, PROT_READ | PROT_WRITE | TAGGED, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *(volatile char *)(cell + ((uint64_t)(argv[argc - 1] != argv[0]) << 56)) = 1;
  abort();
}
