/* The dead process's memory, as seen by layers that do not know where it comes from. */
#pragma once

#include "coreinspect/base/absence.h"
#include "coreinspect/base/cursor.h"

typedef struct {
  const void *source;
  Absence (*read)(const void *source, uint64_t address, void *buffer, size_t size);
  Platform platform;
} MemoryReader;

static inline Absence memory_read(MemoryReader memory, uint64_t address, void *out, size_t size) {
  return memory.read(memory.source, address, out, size);
}

/* An unsigned integer of at most eight bytes. `*number` is left alone if it cannot be read. */
static inline Absence memory_read_uint(MemoryReader memory, uint64_t address, size_t size,
                                       uint64_t *number) {
  uint8_t bytes[sizeof *number];
  Absence absence = memory_read(memory, address, bytes, size);
  if (!absence) *number = bytes_number((Bytes){bytes, size, memory.platform});
  return absence;
}

/* They are read as one, and then widened in place from the last. */
static inline Absence memory_read_words(MemoryReader memory, uint64_t address, uint64_t *words,
                                        size_t count) {
  size_t size = memory.platform.word_size;
  Absence absence = memory_read(memory, address, words, count * size);
  while (!absence && count--)
    words[count] = bytes_number((Bytes){(uint8_t *)words + count * size, size, memory.platform});
  return absence;
}
