/* The dead process's memory, as seen by layers that do not know where it comes from. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "coreinspect/base/absence.h"

typedef struct {
  const void *source;
  Absence (*read)(const void *source, uint64_t address, void *buffer, size_t size);
} MemoryReader;

static inline Absence memory_read(MemoryReader memory, uint64_t address, void *out, size_t size) {
  return memory.read(memory.source, address, out, size);
}
