/* An interpreter's state, as tests/drivers/toy_language.c reads it: one task runs, and 51 wait. */
#include <string.h>

char toy_tasks[60][1000] = {"421"};
static int *volatile nowhere;

__attribute__((noinline)) static int read_word(void) { return *nowhere; }
__attribute__((noinline)) static int evaluate(void) { return read_word() + 1; }

int main(void) {
  memset(toy_tasks[1], '3', 500);
  toy_tasks[1][500] = '1';
  for (int i = 2; i <= 51; i++) memcpy(toy_tasks[i], "421", sizeof "421");
  return evaluate() + 1;
}
