/* Allocates a thousand blocks, with whichever malloc it is given, and aborts. */
#include <stdlib.h>

enum { BLOCKS = 1000, SIZE = 200 };

#ifdef OWN_MALLOC
void *malloc(size_t size) {
  static _Alignas(16) char room[1 << 20];
  static size_t used;
  used += (size + 15) / 16 * 16;
  return room + sizeof room - used;
}

void free(void *block) { (void)block; }
#elif defined WRAPPER
void *__libc_malloc(size_t size);
void *malloc(size_t size) { return __libc_malloc(size); }
#endif

void *volatile blocks[BLOCKS];

int main(void) {
  for (int i = 0; i < BLOCKS; i++) blocks[i] = malloc(SIZE);
  abort();
}
