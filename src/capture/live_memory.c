#include "coreinspect/capture/live_memory.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "coreinspect/base/error.h"

enum { PAGE = RECORDED_PAGE_SIZE };

typedef struct {
  int memory;
  GString *head;
  uint8_t *copy; /* laid out as the core would be, so that any range of a segment lies together */
  uint64_t size;
  GHashTable *copied; /* the numbers of its pages that are filled */
  pthread_mutex_t lock;
} LiveMemory;

static bool is_copied(const LiveMemory *live, uint64_t address) {
  return g_hash_table_contains(live->copied, GSIZE_TO_POINTER(address / PAGE));
}

static const uint8_t *fetch(void *state, uint64_t offset, uint64_t address, size_t size) {
  LiveMemory *live = state;
  if (address == SOURCE_NO_ADDRESS)
    return offset + size <= live->head->len ? (uint8_t *)live->head->str + offset : NULL;
  if (offset < address % PAGE) return NULL;
  bool is_there = true;
  pthread_mutex_lock(&live->lock);
  for (uint64_t start = address & -(uint64_t)PAGE, end; is_there && start < address + size;
       start = end + PAGE) {
    for (end = start; end < address + size && !is_copied(live, end);) end += PAGE;
    is_there = end == start || pread(live->memory, live->copy + offset + (start - address),
                                     end - start, (off_t)start) == (ssize_t)(end - start);
    for (uint64_t page = start; is_there && page < end; page += PAGE)
      g_hash_table_add(live->copied, GSIZE_TO_POINTER(page / PAGE));
  }
  pthread_mutex_unlock(&live->lock);
  return is_there ? live->copy + offset : NULL;
}

static void close_memory(void *state) {
  LiveMemory *live = state;
  munmap(live->copy, live->size);
  g_hash_table_unref(live->copied);
  g_string_free(live->head, TRUE);
  g_free(live);
}

/* Unlike anonymous memory, a file in memory is charged only for the pages that are filled. */
static void *reserve(uint64_t size) {
  int fd = memfd_create("core", MFD_CLOEXEC);
  if (fd < 0) return MAP_FAILED;
  void *start = ftruncate(fd, (off_t)size) == 0
                    ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                    : MAP_FAILED;
  close(fd);
  return start;
}

Core *live_core_open(const LiveProcess *live, GString *head, uint64_t size, GError **error) {
  void *copy = reserve(size + PAGE);
  if (copy == MAP_FAILED) {
    (void)fail(error, "cannot allocate a buffer for the memory of process %d: %s", live->pid,
               g_strerror(errno));
    g_string_free(head, TRUE);
    return NULL;
  }
  LiveMemory memory = {live->memory,
                       head,
                       copy,
                       size + PAGE,
                       g_hash_table_new(NULL, NULL),
                       PTHREAD_MUTEX_INITIALIZER};
  /* Files are also looked for beside a core, and nothing lies beside this one. */
  g_autofree char *name = g_strdup_printf("/proc/%d/mem", live->pid);
  return core_from_source(
      name, (CoreSource){fetch, close_memory, g_memdup2(&memory, sizeof memory), size}, error);
}
