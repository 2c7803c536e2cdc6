#include "cfi_private.h"
#include "coreinspect/image/symbols.h"
#include "name_index.h"
#include "scope.h"

static void site_destroy(void *data) {
  Site *site = data;
  if (!site->module) g_free(site->frames);
  g_free(site);
}

static void add_module(DebugInfo *info, Module *module) {
  g_ptr_array_add(info->modules,
                  g_memdup2(&(ModuleDebug){info, .module = module}, sizeof(ModuleDebug)));
}

DebugInfo *debug_info_create(const Process *process) {
  DebugInfo *info = g_new0(DebugInfo, 1);
  info->process = process;
  info->built.all = info;
  info->sites = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, site_destroy);
  info->modules = g_ptr_array_new_with_free_func(g_free);
  FOR_EACH_POINTER (Module, module, process->modules) add_module(info, module);
  return info;
}

void debug_info_destroy(DebugInfo *info) {
  g_hash_table_unref(info->sites);
  FOR_EACH_POINTER (ModuleDebug, debug, info->modules) module_debug_clear(debug);
  module_debug_clear(&info->built);
  g_ptr_array_unref(info->modules);
  g_slist_free(info->readers);
  g_free(info);
}

const Process *debug_info_process(const DebugInfo *info) { return info->process; }

static void place_site(DebugInfo *info, Site *site) {
  site->module = process_module_at(info->process, site->address);
  if (site->module && site->is_executable &&
      !site_find_entry(module_debug(info, site->module), site))
    site->row = cfi_row_find(module_debug(info, site->module), site->address);
}

Site *debug_info_site(DebugInfo *info, uint64_t address) {
  Site *site = g_hash_table_lookup(info->sites, &address);
  if (site) return site;
  site = g_new0(Site, 1);
  site->address = address;
  site->is_executable = process_is_executable(info->process, address);
  place_site(info, site);
  g_hash_table_insert(info->sites, &site->address, site);
  return site;
}

Site *debug_info_frame_site(DebugInfo *info, uint64_t address) {
  Site *site = debug_info_site(info, address);
  if (site->module || !site->is_executable || site->frames) return site;
  Module *added = process_module_at(info->process, address)
                      ? NULL
                      : process_open_generated((Process *)info->process, address);
  if (added) add_module(info, added);
  place_site(info, site);
  return site;
}

void debug_info_name_by_symbols(DebugInfo *info) { info->names_by_symbols = true; }

const Site *debug_info_describe(DebugInfo *info, Site *site) {
  if (site->frames) return site;
  if (site->module) {
    ModuleDebug *debug = module_debug(info, site->module);
    site->is_sketch =
        site->is_sketch && module_debug_open(debug) && section_needs_inflating(debug->main.info);
    site_describe(debug, site, !info->names_by_symbols && !site->is_sketch);
  } else {
    site->frames = g_new0(SourceFrame, 1);
    site->frame_count = 1;
  }
  return site;
}

void debug_info_forget_sketches(DebugInfo *info) {
  GHashTableIter sites;
  g_hash_table_iter_init(&sites, info->sites);
  for (void *value; g_hash_table_iter_next(&sites, NULL, &value);) {
    Site *site = value;
    if (site->is_sketch)
      *site = (Site){site->address, site->module, site->is_executable,
                     site->row,     site->reader, .entry = site->entry};
  }
}

void debug_info_store(DebugInfo *info) {
  for (guint i = 0; i < info->process->modules->len; i++) {
    ModuleDebug *debug = info->modules->pdata[i];
    Cache *cache = debug->module->search->cache;
    if (!cache || !debug->main.dwarf) continue;
    if (!elf_file_store_sections(debug->main.elf, cache) ||
        (debug->supplement.elf && !elf_file_store_sections(debug->supplement.elf, cache)))
      continue;
    units_store_index(debug);
    name_index_store(debug);
  }
}

DebugLevel debug_info_level(DebugInfo *info, const Module *module) {
  ModuleDebug *debug = module_debug(info, module);
  if (!debug->dwarf_sought) return DEBUG_NOT_READ;
  if (debug->main.dwarf && debug->main.info) return DEBUG_DWARF;
  return debug->tables || module_has_symbols(debug->module) ? DEBUG_SYMBOLS : DEBUG_NONE;
}

const char *debug_info_tier(DebugInfo *info, Module *module) {
  ModuleDebug *debug = module_debug(info, module);
  if (module_debug_open(debug) && debug->main.info) return "dwarf";
  ElfFile *file = module_debug_file(module);
  return file && elf_file_section(file, ".symtab") ? "symbols" : "stripped";
}

const char *debug_level_name(DebugLevel level) {
  static const char *const names[] = {[DEBUG_NOT_READ] = "not-read",
                                      [DEBUG_NONE] = "none",
                                      [DEBUG_SYMBOLS] = "symbols",
                                      [DEBUG_DWARF] = "dwarf"};
  return names[level];
}

const char *debug_info_problem(DebugInfo *info, const Module *module) {
  const ModuleDebug *debug = module_debug(info, module);
  if (debug->problem) return debug->problem;
  return debug->dwarf_sought ? module->debug_refusal : NULL;
}

static const char *damage_in(const DwarfFile *file) {
  if (!file->elf) return NULL;
  GHashTableIter sections;
  g_hash_table_iter_init(&sections, elf_file_sections(file->elf));
  for (void *section; g_hash_table_iter_next(&sections, NULL, &section);)
    if (section_is_damaged(section)) return "a compressed section of it is damaged";
  return file->is_damaged && !file->elf->damage ? "its DWARF is damaged" : NULL;
}

const char *debug_info_damage(DebugInfo *info, const Module *module) {
  const ModuleDebug *debug = module_debug(info, module);
  const ElfFile *files[] = {module->separate_debug_file, debug->supplement.elf};
  for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
    if (files[i] && files[i]->damage) return files[i]->damage;
  const char *damage = damage_in(&debug->main);
  return damage ? damage : damage_in(&debug->supplement);
}
