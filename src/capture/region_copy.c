/* Pages that were never written stay holes, so large reservations cost little. */
#include <fcntl.h>
#include <unistd.h>

#include "coreinspect/base/sparse.h"
#include "regions.h"

enum { PAGES_AT_ONCE = 128 };

/* Knows which pages of a region have contents. */
typedef struct {
  const Region *region;
  uint64_t end;
  int shared_file; /* the memory behind a shared one, which only root may open; or -1 */
  int page_map;    /* else, if only what the process has touched counts; or -1 */
} Contents;

static Contents contents_open(const LiveProcess *live, const Region *region) {
  Contents contents = {region, region->range.start + region_dumped_size(region), -1, -1};
  if (region->is_shared)
    contents.shared_file = live_process_open_mapped(live, region->range, O_RDONLY);
  if (contents.shared_file < 0 &&
      (region->is_shared || (!region_is_of_file(region) && region->flags & PF_W)))
    contents.page_map = openat(live->folder, "pagemap", O_RDONLY | O_CLOEXEC);
  return contents;
}

static void contents_close(Contents *contents) {
  if (contents->shared_file >= 0) close(contents->shared_file);
  if (contents->page_map >= 0) close(contents->page_map);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_close)

/* The first address from `at` on that has contents or, unless `wants_data`, that has none. */
static uint64_t seek(const Contents *contents, uint64_t at, bool wants_data) {
  const uint64_t present_or_swapped = 3ULL << 62;
  uint64_t page = getpagesize();
  if (contents->shared_file >= 0) {
    uint64_t base = contents->region->range.start - contents->region->file_offset;
    off_t found =
        lseek(contents->shared_file, (off_t)(at - base), wants_data ? SEEK_DATA : SEEK_HOLE);
    return found < 0 ? contents->end : MIN(base + found, contents->end);
  }
  while (at < contents->end) {
    uint64_t states[PAGES_AT_ONCE];
    ssize_t size =
        pread(contents->page_map, states, sizeof states, (off_t)(at / page * sizeof *states));
    if (size <= 0) return wants_data ? at : contents->end;
    for (size_t i = 0; i < size / sizeof *states; i++, at += page)
      if (!!(states[i] & present_or_swapped) == wants_data) return MIN(at, contents->end);
  }
  return contents->end;
}

static void insert_part(GArray *regions, guint index, const Region *whole, Range range,
                        bool is_excluded) {
  Region part = *whole;
  part.range = range;
  part.file_offset += range.start - whole->range.start;
  part.path = g_strdup(whole->path);
  part.is_excluded = is_excluded;
  g_array_insert_val(regions, index, part);
}

void regions_exclude_unknown(const LiveProcess *live, GArray *regions) {
  for (guint i = regions->len; i-- > 0;) {
    Region whole = g_array_index(regions, Region, i);
    if (!whole.is_shared || !region_dumped_size(&whole)) continue;
    g_auto(Contents) contents = contents_open(live, &whole);
    if (contents.shared_file >= 0) continue;
    guint next = i + 1;
    bool has_data = true;
    for (uint64_t at = whole.range.start, end; at < whole.range.end; at = end, has_data = !has_data)
      if ((end = seek(&contents, at, !has_data)) > at)
        insert_part(regions, next++, &whole, (Range){at, end}, !has_data);
    g_array_remove_index(regions, i);
  }
}

bool region_copy(const LiveProcess *live, const Region *region, int fd, uint64_t offset) {
  bool is_untouched = !region_is_of_file(region) && !region->is_shared && region->flags & PF_W &&
                      !region->is_modified;
  if (!region_dumped_size(region) || is_untouched) return true;
  size_t most = (size_t)PAGES_AT_ONCE * getpagesize();
  g_autofree uint8_t *buffer = g_malloc(most);
  g_auto(Contents) contents = contents_open(live, region);
  for (uint64_t at = region->range.start; (at = seek(&contents, at, true)) < contents.end;) {
    for (uint64_t end = seek(&contents, at, false); at < end; at = MIN(at + most, end)) {
      /* Reading stops short at a page beyond the end of a mapped file. */
      ssize_t size = pread(live->memory, buffer, MIN(most, end - at), (off_t)at);
      if (!write_sparse(fd, bytes_of(buffer, MAX(size, 0)), offset + (at - region->range.start)))
        return false;
    }
  }
  return true;
}
