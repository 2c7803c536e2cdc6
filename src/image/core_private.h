#pragma once

#include <pthread.h>

#include "coreinspect/base/absence.h"
#include "coreinspect/image/source.h"

typedef struct {
  Segment segment;
  uint64_t offset; /* in the core */
  uint64_t dumped; /* how much of the segment was written */
  uint64_t held;   /* less than that in a truncated core */
} StoredSegment;

typedef struct CoreMemory {
  CoreSource source;
  GArray *segments; /* StoredSegment, by address */
  GArray *pieces;   /* StoredSegment: what a shrunk core has of them; otherwise NULL */
  gboolean has_missed;
  GPtrArray *notes; /* GBytes, for each PT_NOTE */
  uint32_t elf_flags;
  GHashTable *recorded; /* by a page's number, a bit for each block that was read; or NULL */
  uint64_t recorded_size;
  pthread_mutex_t recording_lock;
} CoreMemory;

static inline const StoredSegment *stored_segment_at(const Core *core, uint64_t address) {
  return ranges_find(core->memory->segments, address);
}

static inline Bytes core_notes(const Core *core, guint index) {
  GBytes *notes = core->memory->notes->pdata[index];
  return (Bytes){g_bytes_get_data(notes, NULL), g_bytes_get_size(notes), core->arch->platform};
}

/* How many bytes the core holds from `address` to the end of its segment, which may be NULL. */
static inline uint64_t segment_held(const StoredSegment *stored, uint64_t address) {
  return stored ? stored->held - MIN(address - stored->segment.range.start, stored->held) : 0;
}

/* Why a byte that its segment holds could not be viewed. */
Absence segment_absence(const Core *core, uint64_t address);

/* As core_view. Every read of the process's memory in the core ends here. */
Bytes segment_view(const Core *core, const StoredSegment *stored, uint64_t address, uint64_t size);
