/* Faults under a call that only a table of jumps leads to. */
static volatile int sink, *volatile nowhere;

__attribute__((noinline)) int step(int n) { return sink += n; }
__attribute__((noinline)) int fault(int n) { return *nowhere + n; }

__attribute__((noinline)) int dispatch(int choice) {
  volatile int pad[20] = {step(choice)};
  switch (choice) {
    case 0: return step(3) + pad[1];
    case 1: return fault(5) * pad[2];
    case 2: return step(7) - pad[3];
    case 3: return step(11) ^ pad[4];
    case 4: return step(13) | pad[5];
    case 5: return step(17) & pad[6];
    case 6: return step(19) << pad[7];
    default: return 0;
  }
}

int main(int argc, char **argv) { return dispatch(argc) + !argv; }
