/* Signs its callers' return addresses as a kernel with 39 address bits would have the CPU do. */
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

int *volatile nowhere;

NOINLINE void inner(void) {
  uintptr_t *record = __builtin_frame_address(0);
  for (int i = 0; i < 2; i++, record = (uintptr_t *)record[0]) record[1] |= (uintptr_t)0x5a5a << 39;
  *nowhere = 1;
}

NOINLINE void outer(void) { inner(); }

int main(void) { outer(); }
