/* One function, so that a sweep is short. */
volatile int sink;
int *volatile nowhere;

int main(int argc, char **argv) {
  int spent = sink + 5;
  int kept = sink + argc;
  sink = spent;
  sink = (unsigned char)argv[0][0];
  *nowhere = 1;
  return kept;
}
