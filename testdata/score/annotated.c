/* Crashes at a labelled line. Everything that is expected of it holds without optimization. */
#include <stdlib.h>

struct pair {
  long first, second;
};

volatile long sink;
int *volatile nowhere;

__attribute__((noinline)) static void note(long number) { sink = number; }

__attribute__((noinline)) static int store(int count, const char *label) {
  int doubled = 2 * count;
  long early = sink + 40;
  struct pair pair = {sink + 7, count};
  float tenth = 0.1F;
  char initial = label[0];
  note(early);
  note(pair.first);
  note(initial);
  *nowhere = doubled;  // DexLabel('stop')
  note(pair.second);   // DexUnreachable()
  return doubled + (tenth > 1);
}

int main(int argc, char **argv) {
  int result = store(argc + 2, argv[argc - 1]);  // DexLabel('call')
  note(result);
  return EXIT_SUCCESS;
}

// DexExpectWatchValue('doubled', '6', on_line=ref('stop'))
// DexExpectWatchValue('early', 40, on_line=ref('stop'))
// DexExpectWatchType('count', 'int', from_line=ref('stop') - 1, to_line=ref('stop') + 1)
// DexExpectProgramState({'frames': [{'location': {'lineno': ref('stop')}},
//                                   {'location': {'lineno': ref('call')}}]})
// DexExpectStepKind('FUNC', 2)
