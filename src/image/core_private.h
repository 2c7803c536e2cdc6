#pragma once

#include <pthread.h>

#include "coreinspect/image/source.h"

typedef struct {
  Segment segment;
  uint64_t offset; /* in the core */
  uint64_t dumped; /* how much of the segment was written */
  uint64_t held;   /* less than that in a truncated core */
} StoredSegment;

typedef struct CoreMemory {
  CoreSource source;
  GArray *segments;     /* StoredSegment, by address */
  GHashTable *recorded; /* the numbers of the pages that were read; NULL unless recording */
  pthread_mutex_t recording_lock;
} CoreMemory;

static inline const StoredSegment *stored_segment_at(const Core *core, uint64_t address) {
  return ranges_find(core->memory->segments, address);
}

/* How many bytes the core holds from `address` to the end of its segment, which may be NULL. */
static inline uint64_t segment_held(const StoredSegment *stored, uint64_t address) {
  return stored ? stored->held - MIN(address - stored->segment.range.start, stored->held) : 0;
}

/* As core_view. Every read of the process's memory in the core ends here. */
Bytes segment_view(const Core *core, const StoredSegment *stored, uint64_t address, uint64_t size);
