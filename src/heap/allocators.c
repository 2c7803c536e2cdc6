#include "coreinspect/heap/allocator.h"

#define ALLOCATORS(X) X(glibc)

#define DECLARE(name) extern const Allocator allocator_##name;
#define LIST(name) &allocator_##name,
ALLOCATORS(DECLARE)

const Allocator *heap_find_free_block(const Process *process, uint64_t block) {
  static const Allocator *const all[] = {ALLOCATORS(LIST)};
  for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
    if (all[i]->holds_as_free(process, block)) return all[i];
  return NULL;
}
