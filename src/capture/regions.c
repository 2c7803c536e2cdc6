#include "regions.h"

#include <fcntl.h>
#include <unistd.h>

#include "coreinspect/base/sparse.h"

enum { PAGES_AT_ONCE = 128 };

static void region_clear(void *region) { g_free(((Region *)region)->path); }

/* "START-END rwxp OFFSET DEVICE INODE   PATH" */
static Region read_region(char *line) {
  char *at = line;
  Region region = {.range.start = g_ascii_strtoull(at, &at, 16)};
  region.range.end = g_ascii_strtoull(at + 1, &at, 16);
  region.flags = (at[1] == 'r' ? PF_R : 0) | (at[2] == 'w' ? PF_W : 0) | (at[3] == 'x' ? PF_X : 0);
  region.is_shared = at[4] == 's';
  region.file_offset = g_ascii_strtoull(at + sizeof "rwxp", &at, 16);
  region.path = g_strdup(at + strcspn(at, "/["));
  return region;
}

GArray *regions_read(const LiveProcess *live, GArray *earlier) {
  g_autofree char *text = live_process_read(live, earlier ? "maps" : "smaps", NULL);
  GArray *regions = g_array_new(FALSE, FALSE, sizeof(Region));
  g_array_set_clear_func(regions, region_clear);
  Region *last = NULL;
  for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
    size_t digits = strspn(line, "0123456789abcdef");
    if (digits && line[digits] == '-') {
      Region region = read_region(line);
      const Region *before = earlier ? ranges_find(earlier, region.range.start) : NULL;
      region.is_modified = before ? before->is_modified : earlier != NULL;
      region.is_excluded = before && before->is_excluded;
      last = &g_array_index(g_array_append_val(regions, region), Region, regions->len - 1);
    } else if (last && (g_str_has_prefix(line, "Anonymous:") || g_str_has_prefix(line, "Swap:"))) {
      last->is_modified |= g_ascii_strtoull(strchr(line, ':') + 1, NULL, 10) > 0;
    } else if (last && g_str_has_prefix(line, "VmFlags:")) {
      last->is_excluded = strstr(line, " dd") || strstr(line, " io");
    }
  }
  return regions;
}

/* What no file would give back, and the first page of each file for its build-id. */
uint64_t region_dumped_size(const Region *region) {
  uint64_t size = region->range.end - region->range.start;
  if (strcmp(region->path, "[vdso]") == 0) return size;
  if (region->is_excluded || !(region->flags & PF_R)) return 0;
  bool is_unlinked = g_str_has_suffix(region->path, " (deleted)");
  if (region->is_shared) return is_unlinked || !region_is_of_file(region) ? size : 0;
  if (region->is_modified || region->flags & PF_W) return size;
  return region_is_of_file(region) && region->file_offset == 0 ? (uint64_t)getpagesize() : 0;
}

/* Anonymous pages that were never touched stay holes, so large reservations cost little. */
bool region_copy(const LiveProcess *live, const Region *region, int fd, uint64_t offset) {
  const uint64_t present_or_swapped = 3ULL << 62;
  uint64_t page_size = getpagesize();
  uint64_t page_count = region_dumped_size(region) / page_size;
  bool is_anonymous = !region_is_of_file(region) && !region->is_shared && region->flags & PF_W;
  if (!page_count || (is_anonymous && !region->is_modified)) return true;
  g_autofree uint8_t *buffer = g_malloc(PAGES_AT_ONCE * page_size);
  int page_map = is_anonymous ? openat(live->folder, "pagemap", O_RDONLY | O_CLOEXEC) : -1;
  bool is_written = true;
  for (uint64_t first = 0; first < page_count && is_written; first += PAGES_AT_ONCE) {
    uint64_t address = region->range.start + first * page_size;
    size_t count = MIN(page_count - first, PAGES_AT_ONCE);
    uint64_t states[PAGES_AT_ONCE];
    if (pread(page_map, states, count * sizeof *states,
              (off_t)(address / page_size * sizeof *states)) != (ssize_t)(count * sizeof *states))
      memset(states, 0xff, sizeof states);
    for (size_t start = 0, end = 0; start < count && is_written; start = end + 1) {
      for (end = start; end < count && states[end] & present_or_swapped;) end++;
      if (end == start) continue;
      /* Reading stops short at a page beyond the end of a mapped file. */
      ssize_t size = pread(live->memory, buffer, (end - start) * page_size,
                           (off_t)(address + start * page_size));
      is_written =
          write_sparse(fd, bytes_of(buffer, MAX(size, 0)), offset + (first + start) * page_size);
    }
  }
  if (page_map >= 0) close(page_map);
  return is_written;
}
