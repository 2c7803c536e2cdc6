#include "scope.h"

void debug_info_add_reader(DebugInfo *info, const TableReader *reader) {
  info->readers = g_slist_append(info->readers, (void *)reader);
}

void *debug_info_tables(const DebugInfo *info, const TableReader *reader) {
  FOR_EACH_POINTER (const ModuleDebug, debug, info->modules)
    if (debug->tables && (!reader || debug->reader == reader)) return debug->tables;
  return NULL;
}

const char *debug_info_table_refusal(DebugInfo *info, const Module *module) {
  const GError *refusal = module_debug(info, module)->table_refusal;
  return refusal ? refusal->message : NULL;
}

bool site_find_entry(ModuleDebug *debug, Site *site) {
  for (const GSList *next = debug->tables_sought ? NULL : debug->all->readers;
       next && debug->module->file && !debug->tables && !debug->table_refusal; next = next->next) {
    debug->reader = next->data;
    debug->tables = debug->reader->open(debug->all->process, debug->module, &debug->table_refusal);
  }
  debug->tables_sought = true;
  site->entry = debug->tables ? debug->reader->find(debug->tables, site->address) : NULL;
  site->reader = site->entry ? debug->reader : NULL;
  return site->entry;
}

/* Variables still come from DWARF, as far as it agrees on the inlined calls. */
void site_describe_by_entry(Site *site, GArray *frames) {
  guint count = frames->len;
  site->function_entry = site->reader->describe(site->entry, frames);
  SourceFrame *all = &g_array_index(frames, SourceFrame, 0);
  for (guint i = 0; i < (frames->len == 2 * count ? count : 1); i++) {
    SourceFrame *own = &all[frames->len - 1 - i];
    own->scope = all[count - 1 - i].scope;
    own->unit = all[count - 1 - i].unit;
  }
  g_array_remove_range(frames, 0, count);
}
