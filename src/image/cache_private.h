/* An entry's file holds its bytes, zeros up to a whole page, a checksum for each page, and the
 * number of bytes. A change to that needs another suffix. */
#pragma once

#include <pthread.h>

#include "coreinspect/image/cache.h"

#define CACHE_SUFFIX ".coreinspect1"

struct Cache {
  char *directory;
  uint64_t limit;
  char *problem;
  bool is_blocked;      /* it is read-only, or its lock could not be had */
  GHashTable *used;     /* the paths of the entries that this run has read or written */
  pthread_mutex_t lock; /* for `used` */
};

static inline uint64_t cache_page_count(uint64_t size) {
  return (size + CACHE_PAGE - 1) / CACHE_PAGE;
}

static inline uint64_t cache_file_size(uint64_t size) {
  return cache_page_count(size) * (CACHE_PAGE + sizeof(uint32_t)) + sizeof size;
}

/* The path of an entry, which from now on counts as used. The caller frees it. */
char *cache_use(const Cache *cache, const char *name);

uint32_t cache_checksum_seed(const char *name, uint64_t size);
uint32_t cache_page_checksum(uint32_t seed, Bytes contents, uint64_t page);
