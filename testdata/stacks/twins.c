/* Two functions with the same code, for a linker to fold. The second one crashes. */
#include <stddef.h>

int *volatile missing = NULL;

__attribute__((noinline)) int width_of(const int *box) { return box[1] + 1; }

__attribute__((noinline)) int height_of(const int *box) { return box[1] + 1; }

int main(void) {
  const int box[] = {1, 2};
  int width = width_of(box);
  return width + height_of(missing);
}
