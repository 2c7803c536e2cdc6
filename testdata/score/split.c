/* Optimization keeps one member of a struct. */
struct pair {
  long first, second;
};
volatile long sink;
int *volatile nowhere;
__attribute__((noinline)) void note(void) { sink = 3; }
int main(void) {
  struct pair pair = {sink, sink};
  sink = pair.first;
  note();
  *nowhere = 1;
  return pair.second;
}
