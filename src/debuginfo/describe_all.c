/* Describes the sites of all modules in parallel, and keeps idle threads inflating ahead. */
#include "coreinspect/base/workers.h"
#include "coreinspect/debuginfo/calls.h"
#include "scope.h"
#include "variable_private.h"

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
  bool are_all_sketches = true;
  FOR_EACH_POINTER (const Site, site, job->sites) {
    Range unit = {0};
    are_all_sketches &= site->is_sketch;
    if (!site->is_sketch && unit_listed_at(debug, site->address - debug->module->bias, &unit.start))
      g_array_append_val(units, unit);
  }
  if (are_all_sketches) return;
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
