/* unchecked BUG SIZE: uses what an allocator returned without a check, or only seems to. */
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

long *volatile kept;

NOINLINE void forget(long **pointer) { *pointer = kept; }

NOINLINE void store(size_t size) {
  long *table = malloc(size);
  table[2] = size;
  kept = table;
}

NOINLINE void fill(size_t size) {
  long *table = calloc(size, 2);
  memset(table, 1, size);
  kept = table;
}

NOINLINE void copy(size_t size) { kept = memcpy(malloc(size), kept, size); }

NOINLINE void replaced(size_t size) {
  long *table = malloc(size);
  forget(&table);
  table[2] = size;
}

NOINLINE void other(size_t size) {
  long *older = kept;
  kept = malloc(size);
  older[2] = size;
}

int main(int argc, char **argv) {
  size_t size = strtoull(argv[argc - 1], NULL, 10);
  if (strcmp(argv[1], "store") == 0) store(size);
  if (strcmp(argv[1], "fill") == 0) fill(size);
  if (strcmp(argv[1], "copy") == 0) copy(size);
  if (strcmp(argv[1], "replaced") == 0) replaced(size);
  if (strcmp(argv[1], "other") == 0) other(size);
}
