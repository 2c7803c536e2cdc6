/* A folder that keeps what was worked out from debug files, from one run to the next.
 *
 * An entry is written once and renamed into place. Each of its pages has a checksum, which also
 * covers the entry's name, so a run checks just the pages that it goes on to read. */
#pragma once

#include <glib.h>

#include "coreinspect/base/cursor.h"

enum { CACHE_PAGE = 4096 };

typedef struct Cache Cache;

/* Makes the folder if it is not there. `limit` is the most that all entries may take, in bytes. */
Cache *cache_open(const char *directory, uint64_t limit, GError **error);
void cache_close(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_close)

/* Stores what `produce` gives: `size` bytes, or nothing. It is only called if there is room, which
 * is made by removing the entries that have gone unused longest, but none that this run has used.
 */
void cache_store(Cache *cache, const char *name, uint64_t size, Bytes (*produce)(void *data),
                 void *data);

/* False if it is read-only, or once something could not be stored. */
bool cache_takes_more(const Cache *cache);

/* Ends the work on one core: its entries may now be removed again. Returns why one could not be
 * stored, or NULL; the caller frees that. */
char *cache_finish(Cache *cache);

typedef struct CacheEntry CacheEntry;

/* Maps an entry over `place`, which must be exactly its size; or anywhere, if `place` is empty.
 * NULL if there is no such entry. Nothing in it has been checked yet. */
CacheEntry *cache_entry_open(const Cache *cache, const char *name, Bytes place);
/* What was mapped over a place stays there. */
void cache_entry_close(CacheEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheEntry, cache_entry_close)

/* True if these bytes are as they were stored. Otherwise the entry is removed from the folder. */
bool cache_entry_check(CacheEntry *entry, uint64_t start, uint64_t end);

/* Appends a whole entry to an array; false if there is none that is sound. */
bool cache_load(const Cache *cache, const char *name, GArray *elements);
