#include <sys/mman.h>
#include <unistd.h>

#include "state.h"

Region *region_create(Region region) {
  static const uint64_t largest = (uint64_t)1 << 40;
  if (region.blocks.start < region.range.start || region.blocks.end <= region.blocks.start ||
      region.range.end < region.blocks.end || region.range.end - region.range.start > largest)
    return NULL;
  region.shift = __builtin_ctzll(region.alignment ? region.alignment : largest);
  region.cell_count = region_place(&region, region.blocks.end - 1) / 64 + 1;
  region.cells = g_try_new0(Cell, region.cell_count);
  region.view.platform = region.core->arch->platform;
  region.limit = region.blocks.end;
  return region.cells ? g_memdup2(&region, sizeof region) : NULL;
}

void region_destroy(Region *region) {
  g_free(region->cells);
  g_free(region->earlier);
  g_free(region->shapes);
  g_free(region);
}

void allow_reading_ahead(Bytes bytes) {
  enum { WORTHWHILE = 1 << 20 };
  size_t slack = (uintptr_t)bytes.data % sysconf(_SC_PAGESIZE);
  if (bytes.size >= WORTHWHILE)
    madvise((void *)(bytes.data - slack), bytes.size + slack, MADV_NORMAL);
}

void region_read(Region *region) {
  if (region->is_read) return;
  region->is_read = true;
  if (region->limit > region->blocks.start && region->allocator->read_region) {
    region->view =
        core_view(region->core, region->range.start, region->limit - region->range.start);
    allow_reading_ahead(region->view);
    region->allocator->read_region(region->state, region);
  }
  if (!(region->cells->starts & 1)) region_add_block(region, region->blocks.start, BLOCK_UNREAD);
  region->earlier = g_new(uint32_t, region->cell_count / CELLS_IN_GROUP + 1);
  for (size_t cell = 0, last = 0; cell < region->cell_count; cell++) {
    if (cell % CELLS_IN_GROUP == 0) region->earlier[cell / CELLS_IN_GROUP] = last;
    if (region->cells[cell].starts) last = cell;
  }
}
