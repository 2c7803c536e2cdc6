/* The mappings of a live process, and which of them a core needs. */
#pragma once

#include "coreinspect/capture/live_process.h"

typedef struct {
  Range range;
  uint32_t flags; /* PF_R, PF_W, PF_X */
  uint64_t file_offset;
  char *path; /* "" or "[heap]" if it is of no file */
  bool is_shared, is_modified, is_excluded;
} Region;

/* Region, by address. To learn what is modified or excluded takes the kernel a time that grows with
 * the memory in use; with `earlier` regions, that is taken from them. The caller frees the array.
 */
GArray *regions_read(const LiveProcess *live, GArray *earlier);

static inline bool region_is_of_file(const Region *region) { return *region->path == '/'; }

/* How much of it, from its start, the kernel would dump. */
uint64_t region_dumped_size(const Region *region);

/* region_copy.c. To read a page of shared memory that was never written would create it, at the
 * cost of the process's memory limit. */

/* Where it cannot be told which those are, excludes the pages that the process has not touched. */
void regions_exclude_unknown(const LiveProcess *live, GArray *regions);

/* Copies what is dumped to `offset` of the file. False with errno set. */
bool region_copy(const LiveProcess *live, const Region *region, int fd, uint64_t offset);
