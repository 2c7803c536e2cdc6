/* Reading the cache. */
#include <isa-l/crc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache_private.h"
#include "regular_file.h"

/* In tests, reading a page before it has been checked is a crash. */
#ifdef __SANITIZE_ADDRESS__
enum { UNCHECKED_ACCESS = PROT_NONE };
#else
enum { UNCHECKED_ACCESS = PROT_READ | PROT_WRITE };
#endif

struct CacheEntry {
  char *path;
  GMappedFile *file;
  Bytes contents, checksums;
  uint32_t seed;
  bool *is_checked; /* by page */
};

uint32_t cache_checksum_seed(const char *name, uint64_t size) {
  return crc32_iscsi((unsigned char *)name, (int)strlen(name), (uint32_t)size);
}

uint32_t cache_page_checksum(uint32_t seed, Bytes contents, uint64_t page) {
  Bytes bytes = bytes_slice(contents, page * CACHE_PAGE, CACHE_PAGE);
  /* Never 0, which is what a page of zeros and a lost checksum would agree on. */
  uint32_t checksum =
      crc32_iscsi((unsigned char *)bytes.data, (int)bytes.size, seed + (uint32_t)page);
  return MAX(checksum, 1);
}

static bool map_entry(CacheEntry *entry, int fd, Bytes place) {
  entry->file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
  if (!entry->file) return false;
  Bytes file = bytes_of_mapping(entry->file);
  uint64_t size = bytes_uint(file, file.size - sizeof size, sizeof size);
  if (!size || size > file.size || cache_file_size(size) != file.size ||
      (place.size && place.size != size))
    return false;
  entry->contents = place.size ? place : bytes_slice(file, 0, size);
  entry->checksums = bytes_slice(file, cache_page_count(size) * CACHE_PAGE, UINT64_MAX);
  entry->is_checked = g_new0(bool, cache_page_count(size));
  return !place.size || mmap((void *)place.data, size, UNCHECKED_ACCESS,
                             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, 0) != MAP_FAILED;
}

CacheEntry *cache_entry_open(const Cache *cache, const char *name, Bytes place) {
  g_autoptr(CacheEntry) entry = g_new0(CacheEntry, 1);
  entry->path = cache_use(cache, name);
  int fd = regular_file_open(NULL, entry->path, NULL);
  if (fd < 0) return NULL;
  bool is_mapped = map_entry(entry, fd, place);
  /* The time of the last change stands for that of the last use. */
  if (is_mapped) futimens(fd, NULL);
  close(fd);
  entry->seed = cache_checksum_seed(name, entry->contents.size);
  return is_mapped ? g_steal_pointer(&entry) : NULL;
}

void cache_entry_close(CacheEntry *entry) {
  g_clear_pointer(&entry->file, g_mapped_file_unref);
  g_free(entry->is_checked);
  g_free(entry->path);
  g_free(entry);
}

bool cache_entry_check(CacheEntry *entry, uint64_t start, uint64_t end) {
  const bool *last = entry->is_checked + cache_page_count(end);
  for (const bool *next = entry->is_checked + MIN(start, end) / CACHE_PAGE;
       (next = memchr(next, false, last - next));) {
    uint64_t page = next - entry->is_checked;
    if (UNCHECKED_ACCESS == (int)PROT_NONE)
      mprotect((void *)(entry->contents.data + page * CACHE_PAGE), CACHE_PAGE,
               PROT_READ | PROT_WRITE);
    entry->is_checked[page] =
        cache_page_checksum(entry->seed, entry->contents, page) ==
        bytes_uint(entry->checksums, page * sizeof(uint32_t), sizeof(uint32_t));
    if (entry->is_checked[page]) continue;
    unlink(entry->path);
    return false;
  }
  return true;
}

bool cache_load(const Cache *cache, const char *name, GArray *elements) {
  g_autoptr(CacheEntry) entry = cache_entry_open(cache, name, (Bytes){0});
  if (!entry || !cache_entry_check(entry, 0, entry->contents.size)) return false;
  g_array_append_vals(elements, entry->contents.data,
                      entry->contents.size / g_array_get_element_size(elements));
  return true;
}
