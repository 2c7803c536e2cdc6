/* Writing the cache, and keeping it within its limit. One run at a time does so, under a lock. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache_private.h"
#include "coreinspect/base/each.h"
#include "coreinspect/base/error.h"

/* What a killed run leaves under this name, the next one removes. */
#define UNFINISHED "unfinished" CACHE_SUFFIX

Cache *cache_open(const char *directory, uint64_t limit, GError **error) {
  if (g_mkdir_with_parents(directory, 0700) != 0) {
    (void)fail(error, "cannot use %s as the cache: %s", directory, g_strerror(errno));
    return NULL;
  }
  Cache *cache = g_new(Cache, 1);
  *cache = (Cache){g_strdup(directory), limit, .lock = PTHREAD_MUTEX_INITIALIZER,
                   .used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  cache->is_blocked = access(directory, W_OK) != 0;
  return cache;
}

void cache_close(Cache *cache) {
  g_hash_table_unref(cache->used);
  g_free(cache->problem);
  g_free(cache->directory);
  g_free(cache);
}

bool cache_takes_more(const Cache *cache) { return !cache->is_blocked && !cache->problem; }

char *cache_finish(Cache *cache) {
  g_hash_table_remove_all(cache->used);
  return g_steal_pointer(&cache->problem);
}

char *cache_use(const Cache *cache, const char *name) {
  g_autofree char *file = g_strconcat(name, CACHE_SUFFIX, NULL);
  char *path = g_build_filename(cache->directory, file, NULL);
  pthread_mutex_lock((pthread_mutex_t *)&cache->lock);
  g_hash_table_add(cache->used, g_strdup(path));
  pthread_mutex_unlock((pthread_mutex_t *)&cache->lock);
  return path;
}

typedef struct {
  char *path;
  uint64_t size;
  int64_t used_at;
} Stored;

static void stored_clear(void *stored) { g_free(((Stored *)stored)->path); }

static int compare_oldest_first(const void *a, const void *b) {
  const Stored *left = a;
  const Stored *right = b;
  return (left->used_at > right->used_at) - (left->used_at < right->used_at);
}

/* Other files in the folder are neither counted nor removed. */
static GArray *list_entries(const Cache *cache) {
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(Stored));
  g_array_set_clear_func(entries, stored_clear);
  g_autoptr(GDir) folder = g_dir_open(cache->directory, 0, NULL);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *path = g_build_filename(cache->directory, name, NULL);
    struct stat status;
    if (!g_str_has_suffix(name, CACHE_SUFFIX) || lstat(path, &status) != 0) continue;
    Stored stored = {g_steal_pointer(&path), status.st_size,
                     status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000};
    g_array_append_val(entries, stored);
  }
  g_array_sort(entries, compare_oldest_first);
  return entries;
}

/* Were a run's own entries to push each other out, every run would write them all again. */
static bool make_room(const Cache *cache, uint64_t room) {
  g_autoptr(GArray) entries = list_entries(cache);
  uint64_t total = room;
  uint64_t in_use = room;
  FOR_EACH_ELEMENT (const Stored, stored, entries) {
    total += stored->size;
    if (g_hash_table_contains(cache->used, stored->path)) in_use += stored->size;
  }
  if (in_use > cache->limit) return false;
  for (guint i = 0; i < entries->len && total > cache->limit; i++) {
    const Stored *stored = &g_array_index(entries, Stored, i);
    if (!g_hash_table_contains(cache->used, stored->path) && unlink(stored->path) == 0)
      total -= stored->size;
  }
  return total <= cache->limit;
}

static bool write_entry(const char *path, const char *name, Bytes contents) {
  static const uint8_t zeros[CACHE_PAGE];
  /* The binary that it comes from may be private. */
  int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
  if (!file) return false;
  fwrite(contents.data, 1, contents.size, file);
  fwrite(zeros, 1, -contents.size % CACHE_PAGE, file);
  uint32_t seed = cache_checksum_seed(name, contents.size);
  for (uint64_t page = 0; page < cache_page_count(contents.size); page++)
    fwrite(&(uint32_t){cache_page_checksum(seed, contents, page)}, sizeof(uint32_t), 1, file);
  fwrite(&(uint64_t){contents.size}, sizeof(uint64_t), 1, file);
  bool is_written = !ferror(file);
  return fclose(file) == 0 && is_written;
}

/* A run that was stopped while it held the lock must not hold up all the others. */
static bool wait_for_lock(int folder) {
  enum { TRIES = 1000, MICROSECONDS_BETWEEN = 10000 };
  for (int i = 0; i < TRIES; i++) {
    if (flock(folder, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) return false;
    g_usleep(MICROSECONDS_BETWEEN);
  }
  return false;
}

static const char *store_locked(Cache *cache, const char *name, uint64_t size,
                                Bytes (*produce)(void *data), void *data) {
  g_autoptr(CacheEntry) stored_meanwhile = cache_entry_open(cache, name, (Bytes){0});
  if (stored_meanwhile && cache_entry_check(stored_meanwhile, 0, 1)) return NULL;
  g_autofree char *path = cache_use(cache, name);
  g_autofree char *unfinished = g_build_filename(cache->directory, UNFINISHED, NULL);
  unlink(unfinished);
  unlink(path);
  if (!make_room(cache, cache_file_size(size)))
    return "this core's debug info needs a larger --cache-size";
  Bytes contents = produce(data);
  if (!contents.size || (write_entry(unfinished, name, contents) && rename(unfinished, path) == 0))
    return NULL;
  const char *reason = g_strerror(errno);
  unlink(unfinished);
  return reason;
}

void cache_store(Cache *cache, const char *name, uint64_t size, Bytes (*produce)(void *data),
                 void *data) {
  if (cache->is_blocked) return;
  int folder = open(cache->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  cache->is_blocked = folder < 0 || !wait_for_lock(folder);
  const char *reason = !cache->is_blocked     ? store_locked(cache, name, size, produce, data)
                       : errno == EWOULDBLOCK ? "another run holds its lock"
                                              : g_strerror(errno);
  if (folder >= 0) close(folder);
  if (reason && !cache->problem)
    cache->problem =
        g_strdup_printf("not all was kept in the cache %s: %s", cache->directory, reason);
}
