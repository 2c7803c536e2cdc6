#include "state.h"

/* The first that is in use, and not nested, is taken to serve malloc. */
#define ALLOCATORS(X) X(jemalloc) X(others) X(glibc) X(pymalloc) X(hidden)

#define DECLARE(name) extern const Allocator allocator_##name;
#define LIST(name) &allocator_##name,
ALLOCATORS(DECLARE)

const Allocator *const known_allocators[] = {ALLOCATORS(LIST) NULL};
