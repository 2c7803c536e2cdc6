#include "regions.h"

#include <unistd.h>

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
