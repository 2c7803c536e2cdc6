#include "index_cache.h"

bool index_cache_load(ModuleDebug *debug, const char *what, GArray *elements) {
  const Cache *cache = debug->module->search->cache;
  g_autofree char *name =
      cache ? elf_file_index_name(debug->main.elf, debug->supplement.elf, what) : NULL;
  return name && cache_load(cache, name, elements);
}

static Bytes bytes_of_array(void *data) {
  GArray *array = data;
  return bytes_of(array->data, (size_t)array->len * g_array_get_element_size(array));
}

/* What was made without some of the DWARF would outlive the day when that is found. */
bool index_cache_may_store(ModuleDebug *debug) {
  return debug->main.elf->build_id.size && cache_takes_more(debug->module->search->cache) &&
         !debug_info_problem(debug->all, debug->module);
}

void index_cache_store(ModuleDebug *debug, const char *what, GArray *elements) {
  g_autofree char *name = elf_file_index_name(debug->main.elf, debug->supplement.elf, what);
  if (name && index_cache_may_store(debug))
    cache_store(debug->module->search->cache, name, bytes_of_array(elements).size, bytes_of_array,
                elements);
}
