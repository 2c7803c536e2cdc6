/* The indexes of a module's DWARF, from the cache and into it. A change to what the elements of one
 * mean needs another name for it. */
#pragma once

#include "module_debug.h"

/* Appends to `elements`; false if there is no cache, or no sound index in it. */
bool index_cache_load(ModuleDebug *debug, const char *what, GArray *elements);

/* These two need a cache. The first tells whether completing an index would be in vain. */
bool index_cache_may_store(ModuleDebug *debug);
void index_cache_store(ModuleDebug *debug, const char *what, GArray *elements);
