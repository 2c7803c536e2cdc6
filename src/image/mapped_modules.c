/* Finds the modules among the mappings of NT_FILE. */
#include "core_private.h"
#include "coreinspect/base/workers.h"
#include "discovery.h"
#include "elf_records.h"
#include "file_fit.h"
#include "module_private.h"

/* Mappings of one file that follow each other. */
typedef struct {
  const Mapping *first, *end;
  const Mapping *last_code; /* the last that may be executable, or NULL */
  bool has_sure_code;
} Run;

static Run run_from(const Core *core, const Mapping *first, const Mapping *end) {
  Run run = {first, first, NULL, false};
  for (; run.end < end && strcmp(run.end->path, first->path) == 0; run.end++) {
    /* gcore leaves out the segments of some mappings. Code that is in the core needs no file. */
    const StoredSegment *stored = stored_segment_at(core, run.end->range.start);
    if (!stored || stored->segment.flags & PF_X) run.last_code = run.end;
    run.has_sure_code |= stored && stored->segment.flags & PF_X && !stored->dumped;
  }
  return run;
}

/* A binary that the program mapped as plain data has one mapping; a loaded one has its segments. */
static bool is_loaded(const Module *module, const Core *core, const Mapping *first) {
  const GElf_Phdr *lowest = module_header(module, PT_LOAD);
  bool has_other_mapping = false;
  bool has_one_load = true;
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    if (!load->p_filesz) continue;
    const Mapping *mapping = ranges_find(core->mappings, module->bias + load->p_vaddr);
    has_one_load &= load == lowest;
    has_other_mapping |= mapping && mapping != first && strcmp(mapping->path, first->path) == 0;
  }
  return (has_other_mapping || (has_one_load && run_from(core, first, first + 1).last_code)) &&
         module_is_mapped_as_laid_out(module, core);
}

/* Its file is known by the build-id alone, so nothing is read from the core to find it. */
static bool finds_file_later(const Module *module) {
  return module->has_dumped_headers && module->build_id.size && !module->search->may_fetch;
}

static bool add_by_header(Process *process, const Mapping *mapping) {
  g_autoptr(Module) module = module_create(mapping->path, process->search);
  module->archive_offset = mapping->file_offset;
  if (!module_read_from_core(module, process->core, mapping->range.start)) return false;
  if (is_loaded(module, process->core, mapping)) {
    if (!finds_file_later(module)) module_find_file(module, process);
    process_add_module(process, g_steal_pointer(&module));
  }
  return true;
}

static bool has_thread_in(const Core *core, Range range) {
  for (guint i = 0; i < core->threads->len; i++)
    if (range_contains(range,
                       g_array_index(core->threads, Thread, i).cpu.registers.value[core->arch->pc]))
      return true;
  return false;
}

/* The mappings from `first` on have no ELF header in the core. */
static bool is_module_without_header(const Core *core, const Run *run, const Mapping *first) {
  Bytes start = core_view(core, first->range.start, elf_header_size(core->arch->platform));
  if (!bytes_are_zero(start) || (start.size && first->file_offset)) return false;
  if (run->has_sure_code && first + 1 < run->end) return true;
  Range range = {first->range.start, run->end[-1].range.end};
  bool is_dumped = core_holds(core, run->last_code->range.start);
  bool has_data = core_holds(core, run->end[-1].range.start);
  return (first + 1 < run->end && (has_data || !first->file_offset) &&
          !(is_dumped && start.size)) ||
         (!is_dumped && has_thread_in(core, range));
}

static void add_without_header(Process *process, const Run *run, const Mapping *first) {
  Module *module = module_create(first->path, process->search);
  module->first_mapping = first;
  module->range = (Range){first->range.start, run->end[-1].range.end};
  /* With this bias, offsets that are reported without the file are offsets into that file. */
  module->bias = first->range.start - first->file_offset;
  module->is_minimised = !first->file_offset && core_holds(process->core, module->bias);
  module_find_file(module, process);
  const GArray *mappings = process->core->mappings;
  if (module->archive_offset && run->end != &g_array_index(mappings, Mapping, mappings->len))
    module->range.end = MIN(module->range.end, run->end->range.start);
  module->is_minimised &= module->status != FILE_MISSING || run->has_sure_code;
  process_add_module(process, module);
}

/* The kernel leaves the gaps between a loader's or a program's segments free for other files. */
static bool is_taken(const Process *process, const Mapping *mapping) {
  const Module *module = process_module_at(process, mapping->range.start);
  if (!module || mapping->file_offset) return module;
  const Mapping *own = ranges_find(process->core->mappings, module->range.start);
  return !own || strcmp(own->path, mapping->path) == 0;
}

/* `from_start` takes the mappings of a file's first page, and otherwise all others. */
static void add_run(Process *process, const Run *run, bool from_start) {
  bool may_lack_header = true;
  for (const Mapping *mapping = run->first; mapping < run->end; mapping++) {
    bool has_code = run->last_code && mapping <= run->last_code;
    if ((from_start ? mapping->file_offset : !mapping->file_offset || !has_code) ||
        is_taken(process, mapping))
      continue;
    if (add_by_header(process, mapping) || !has_code || !may_lack_header) continue;
    may_lack_header = is_module_without_header(process->core, run, mapping);
    if (may_lack_header) add_without_header(process, run, mapping);
  }
}

typedef struct {
  Module *module;
  const Process *process;
} FileSearch;

static void find_file(void *data) {
  g_autofree FileSearch *search = data;
  module_find_file(search->module, search->process);
}

static void find_remaining_files(const Process *process, unsigned jobs) {
  enum { MODULES_WORTH_A_THREAD = 24 };
  Workers *workers =
      workers_create(CLAMP(process->modules->len / MODULES_WORTH_A_THREAD, 1, MAX(jobs, 1)));
  FOR_EACH_POINTER (Module, module, process->modules)
    if (finds_file_later(module))
      workers_add(workers, find_file,
                  g_memdup2(&(FileSearch){module, process}, sizeof(FileSearch)));
  workers_finish(workers);
}

/* The second pass finds libraries inside archives, and files whose first mapping is not listed. It
 * leaves out those that the first found, since a JIT may map a copy of a module's code. */
void process_add_mapped_modules(Process *process, unsigned jobs) {
  const GArray *mappings = process->core->mappings;
  g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
  for (int pass = 0; pass < 2; pass++) {
    for (guint i = 0; i < mappings->len;) {
      Run run = run_from(process->core, &g_array_index(mappings, Mapping, i),
                         &g_array_index(mappings, Mapping, mappings->len));
      guint before = process->modules->len;
      if (!run.first->is_of_kernel && (!pass || !g_hash_table_contains(found, run.first->path)))
        add_run(process, &run, !pass);
      if (!pass && process->modules->len > before) g_hash_table_add(found, (void *)run.first->path);
      i += run.end - run.first;
    }
  }
  find_remaining_files(process, jobs);
}
