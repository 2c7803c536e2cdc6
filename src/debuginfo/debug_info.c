#include "cfi_private.h"
#include "coreinspect/base/workers.h"
#include "coreinspect/debuginfo/calls.h"
#include "coreinspect/image/symbols.h"
#include "name_index.h"
#include "scope.h"
#include "variable_private.h"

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
    site_describe(module_debug(info, site->module), site, !info->names_by_symbols);
  } else {
    site->frames = g_new0(SourceFrame, 1);
    site->frame_count = 1;
  }
  return site;
}

void debug_info_describe_by_symbol(DebugInfo *info, Site *site) {
  if (!site->frames) site_describe(module_debug(info, site->module), site, false);
}

typedef struct {
  ElfSection *section;
  uint64_t end;
  Workers *workers;
} Prefetch;

static void prefetch(void *data) {
  g_autofree Prefetch *job = data;
  section_approach(job->section, job->end);
}

static void prefetch_while_idle(void *data) {
  enum { STEP = 128 << 10 };
  g_autofree Prefetch *job = data;
  for (uint64_t end = 0; end < job->end && workers_are_busy(job->workers); end += STEP)
    section_approach(job->section, MIN(end + STEP, job->end));
}

typedef struct {
  ModuleDebug *debug;
  GPtrArray *sites;
  Workers *workers;
  const ModuleWork *work;
} ModuleJob;

typedef enum { IS_NEEDED, MAY_BE_NEEDED } Need;

static void add_prefetch(const ModuleJob *job, const char *name, double share, Need need) {
  ElfSection *section = elf_file_section(job->debug->main.elf, name);
  Prefetch request = {section, (uint64_t)(share * (double)section_bytes(section).size),
                      job->workers};
  if (!section_needs_inflating(section)) return;
  if (need == IS_NEEDED)
    workers_add_first(job->workers, prefetch, g_memdup2(&request, sizeof request));
  else
    workers_add_spare(job->workers, prefetch_while_idle, g_memdup2(&request, sizeof request));
}

/* With LTO, gcc puts the units of the code first, and the names and types that they refer to last.
 */
static bool refers_to_later_units(ModuleDebug *debug, uint64_t offset) {
  Unit *unit = unit_next(debug, &debug->main, &offset);
  return unit && g_strcmp0(die_name(&unit->root), "<artificial>") == 0;
}

/* Sections are in link order, so the last unit that is needed tells about how much of the others
 * will be. An idle thread inflates those while this one is busy with the units. */
static void prefetch_sections(const ModuleJob *job) {
  ModuleDebug *debug = job->debug;
  ElfFile *elf = module_debug_source(debug);
  ElfSection *info = elf ? elf_file_section(elf, ".debug_info") : NULL;
  if (!section_needs_inflating(info)) return;
  for (const char *const *name = sections_read_whole; *name; name++)
    add_prefetch(job, *name, 1, IS_NEEDED);
  g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(Range));
  FOR_EACH_POINTER (const Site, site, job->sites) {
    Range unit = {0};
    if (unit_listed_at(debug, site->address - debug->module->bias, &unit.start))
      g_array_append_val(units, unit);
  }
  ranges_sort(units);
  uint64_t last = units->len ? g_array_index(units, Range, units->len - 1).start : 0;
  double share = debug->unit_ranges_complete ? (double)last / (double)section_bytes(info).size : 1;
  share = MIN(share, 1);
  Need of_variables = job->work->is_brief ? MAY_BE_NEEDED : IS_NEEDED;
  add_prefetch(job, ".debug_str", share, IS_NEEDED);
  add_prefetch(job, ".debug_line", share, IS_NEEDED);
  add_prefetch(job, ".debug_loclists", share, of_variables);
  add_prefetch(job, ".debug_loc", share, of_variables);
  if (!module_debug_open(debug)) return;
  /* In their order, one pass through the stream meets them all. */
  FOR_EACH_ELEMENT (const Range, unit, units) dwarf_file_require_unit(&debug->main, unit->start);
  if (units->len && !section_is_sparse(info) && refers_to_later_units(debug, last)) {
    add_prefetch(job, ".debug_str", 1, IS_NEEDED);
    add_prefetch(job, ".debug_info", 1, IS_NEEDED);
  }
}

static void describe_module(const ModuleJob *job) {
  prefetch_sections(job);
  for (guint i = 0; i < job->sites->len; i++) {
    const Site *site = debug_info_describe(job->debug->all, job->sites->pdata[i]);
    /* The report goes on to ask for these, and here it is done in parallel. */
    call_site_at(site, 0, false);
    for (unsigned j = 0; j < site->frame_count && !job->work->is_brief; j++)
      FOR_EACH_VARIABLE (argument, site->frames[j].scope, VARIABLES_ARGUMENTS)
        type_name(argument->type);
  }
}

static void run_module_job(void *data) {
  const ModuleJob *job = data;
  if (job->sites->len) describe_module(job);
  if (job->work->visit_module) job->work->visit_module(job->debug->module, job->work->data);
}

static size_t debug_info_size(const ModuleJob *job) {
  ElfFile *file = job->sites->len ? module_debug_file(job->debug->module) : NULL;
  return file ? section_bytes(elf_file_section(file, ".debug_info")).size : 0;
}

static int compare_largest_first(const void *a, const void *b) {
  return (debug_info_size(a) < debug_info_size(b)) - (debug_info_size(a) > debug_info_size(b));
}

void debug_info_describe_all(DebugInfo *info, const ModuleWork *work) {
  guint module_count = info->process->modules->len;
  g_autofree ModuleJob *jobs = g_new0(ModuleJob, module_count + 1);
  Workers *workers = workers_create(work->thread_count);
  for (guint i = 0; i < module_count; i++)
    jobs[i] = (ModuleJob){info->modules->pdata[i], g_ptr_array_new(), workers, work};
  GHashTableIter sites;
  g_hash_table_iter_init(&sites, info->sites);
  for (void *value; g_hash_table_iter_next(&sites, NULL, &value);) {
    Site *site = value;
    if (site->frames || !site->module || info->names_by_symbols)
      debug_info_describe(info, site);
    else
      g_ptr_array_add(jobs[site->module->index].sites, site);
  }
  qsort(jobs, module_count, sizeof *jobs, compare_largest_first);
  for (guint i = 0; i < module_count; i++) workers_add(workers, run_module_job, &jobs[i]);
  workers_finish(workers);
  for (guint i = 0; i < module_count; i++) g_ptr_array_unref(jobs[i].sites);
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
