/* Where the bytes of a core come from: a file, or a process that is still there. */
#pragma once

#include "coreinspect/image/core.h"

/* Given as the address of a core's headers and notes, which are no part of the memory. */
#define SOURCE_NO_ADDRESS UINT64_MAX

typedef struct {
  /* The `size` bytes at `offset` of the core, which the process had at `address`; NULL if they are
   * not to be had. They lie in one segment, and must stay as they are until the source is closed.
   * Several threads may ask at once. */
  const uint8_t *(*fetch)(void *state, uint64_t offset, uint64_t address, size_t size);
  void (*close)(void *state); /* may be NULL */
  void *state;
  uint64_t size; /* of the core; nothing beyond it is asked for */
} CoreSource;

/* Takes over the source, also if it fails. */
Core *core_from_source(const char *name, CoreSource source, GError **error);

/* Reads are recorded in blocks, since most objects are far smaller than their page. */
enum { RECORDED_PAGE_SIZE = 4096, RECORDED_BLOCK_SIZE = 512 };

/* Notes what memory is read from now on, and forgets what was before. No other thread may be
 * reading yet. */
void core_start_recording(Core *core);
bool core_is_recording(const Core *core);
/* A Range for each run of blocks, by address. The caller frees the array. */
GArray *core_recorded_ranges(const Core *core);
/* The most that they add to a shrunk core, in bytes. */
uint64_t core_recorded_size(const Core *core);
