/* With checked.c: crashes only once the optimizer has seen through the check in `measure`. Its
 * first argument, if any, is a file that gets a line for each run. */
#include <stdio.h>

int measure(int length);

int main(int argc, char **argv) {
  FILE *log = argc > 1 ? fopen(argv[1], "a") : NULL;
  if (log) {
    fputs("ran\n", log);
    fclose(log);
  }
  return measure(__INT_MAX__) != 0;
}
