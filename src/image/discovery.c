/* Finds the modules. NT_FILE survives truncation but some cores lack it; the link map is in memory,
 * which truncation takes first. So both are read, and each fills in what the other misses. */
#include "discovery.h"

#include "coreinspect/image/symbols.h"
#include "module_private.h"

enum { MAX_LINK_MAP_ENTRIES = 65536, PAGE_SIZE = 4096 };

/* The words of the public head of the dynamic linker's record of a module. */
enum { LINK_BIAS, LINK_NAME, LINK_DYNAMIC, LINK_NEXT, LINK_PREVIOUS, LINK_WORDS };

void process_add_range(Process *process, Module *module, Range range) {
  ModuleRange entry = {range, module};
  g_array_insert_val(process->module_ranges, ranges_after(process->module_ranges, range.start),
                     entry);
}

Module *process_add_module(Process *process, Module *module) {
  process_add_range(process, module, module->range);
  g_ptr_array_add(process->modules, module);
  return module;
}

static void add_vdso(Process *process) {
  uint64_t base = core_auxv(process->core, AT_SYSINFO_EHDR);
  g_autoptr(Module) module = module_create("[vdso]", process->search);
  if (!base || !module_read_from_core(module, process->core, base)) return;
  module->file = elf_file_from_memory(module->path, core_view(process->core, base, UINT64_MAX));
  if (!module->file) return;
  module->status = FILE_VERIFIED;
  process_add_module(process, g_steal_pointer(&module));
}

/* Without NT_FILE, the auxiliary vector says where the executable is and what it was called. */
static Module *add_unmapped_executable(Process *process, const ElfFile *named) {
  const Core *core = process->core;
  uint64_t entry = core_auxv(core, AT_ENTRY);
  uint64_t base = core_auxv(core, AT_PHDR) & ~(uint64_t)(PAGE_SIZE - 1);
  if (!entry) return NULL;
  g_autoptr(GString) path = g_string_new(NULL);
  if (process_read_string(process, core_auxv(core, AT_EXECFN), PATH_MAX, path) || !path->len)
    g_string_assign(path, named ? named->path : process_name(process));
  Module *module = module_create(path->str, process->search);
  if (!module_read_from_core(module, core, base)) {
    const Segment *code = core_segment_at(core, entry);
    module->is_placed_by_entry = true;
    module->is_minimised = core_holds(core, base);
    module->bias = base && base < entry ? base : entry;
    module->range = (Range){module->bias, code ? code->range.end : entry + 1};
  }
  module_find_file(module, process);
  return process_add_module(process, module);
}

/* The named file serves the module whose build-id it has, which is not the one the kernel started
 * when the program was run through its dynamic linker. */
static void use_named_executable(Process *process, ElfFile *named) {
  Module *module = process->executable;
  for (guint i = 0; i < process->modules->len && named->build_id.size; i++) {
    Module *other = process->modules->pdata[i];
    if (bytes_equal(other->build_id, named->build_id)) module = other;
  }
  if (!module) {
    elf_file_close(named);
    return;
  }
  g_autofree char *right_path =
      module->status == FILE_VERIFIED ? g_strdup(module->file->path) : NULL;
  module_offer_file(module, process, named, false);
  FOR_EACH_ELEMENT (ModuleRange, entry, process->module_ranges) entry->range = entry->module->range;
  ranges_sort(process->module_ranges);
  if (module->status == FILE_MISMATCH && right_path) {
    g_autofree char *reason = module->refusal;
    module->refusal = g_strdup_printf("%s; %s is the right one", reason, right_path);
  }
}

/* The address of the dynamic linker's r_debug, or 0. */
static uint64_t find_rendezvous(const Process *process) {
  Module *executable = process->executable;
  const GElf_Phdr *dynamic = executable ? module_header(executable, PT_DYNAMIC) : NULL;
  if (!dynamic) return 0;
  Bytes entries = core_view(process->core, executable->bias + dynamic->p_vaddr, dynamic->p_memsz);
  for (Cursor cursor = cursor_over(entries); cursor.left;) {
    uint64_t tag = cursor_word(&cursor);
    uint64_t value = cursor_word(&cursor);
    if (tag == DT_DEBUG) return value;
  }
  Symbol symbol;
  return module_find_symbol(executable, "_r_debug", &symbol) ? symbol.address : 0;
}

static Module *add_linked_module(Process *process, const uint64_t entry[LINK_WORDS]) {
  g_autoptr(GString) path = g_string_new(NULL);
  if (process_read_string(process, entry[LINK_NAME], PATH_MAX, path) || !path->len) return NULL;
  if (entry[LINK_BIAS] == core_auxv(process->core, AT_SYSINFO_EHDR)) return NULL;
  g_autoptr(Module) module = module_create(path->str, process->search);
  if (module_read_from_core(module, process->core, entry[LINK_BIAS])) {
    const GElf_Phdr *dynamic = module_header(module, PT_DYNAMIC);
    if (!dynamic || module->bias + dynamic->p_vaddr != entry[LINK_DYNAMIC]) return NULL;
  } else {
    if (entry[LINK_DYNAMIC] <= entry[LINK_BIAS]) return NULL;
    module->bias = entry[LINK_BIAS];
    module->range = (Range){entry[LINK_BIAS], entry[LINK_DYNAMIC] + 1};
  }
  module->dynamic = entry[LINK_DYNAMIC];
  module_find_file(module, process);
  return process_add_module(process, g_steal_pointer(&module));
}

/* Numbers the modules in the order of the link map, and the rest after them. */
static void follow_link_map(Process *process) {
  uint64_t rendezvous = process->rendezvous = find_rendezvous(process);
  uint64_t address =
      rendezvous ? process_word_or_zero(process, rendezvous + process->word_size) : 0;
  uint64_t previous = 0;
  for (unsigned rank = 1; address && rank < MAX_LINK_MAP_ENTRIES; rank++) {
    uint64_t entry[LINK_WORDS];
    if (process_read_words(process, address, entry, LINK_WORDS) || entry[LINK_PREVIOUS] != previous)
      break;
    Module *module = process_module_at(process, entry[LINK_DYNAMIC]);
    if (!module) module = add_linked_module(process, entry);
    if (module && !module->link_map) {
      module->link_map = address;
      module->index = rank;
      /* The first entry is the program, even if the kernel started only its dynamic linker. */
      if (rank == 1) process->executable = module;
    }
    previous = address;
    address = entry[LINK_NEXT];
  }
}

static int compare_search_order(const void *a, const void *b, void *executable) {
  const Module *modules[] = {*(Module *const *)a, *(Module *const *)b};
  unsigned ranks[2];
  for (size_t i = 0; i < 2; i++)
    ranks[i] = modules[i] == executable ? 0 : modules[i]->link_map ? modules[i]->index : UINT_MAX;
  return (ranks[0] > ranks[1]) - (ranks[0] < ranks[1]);
}

bool process_discover_modules(Process *process, unsigned jobs, GError **error) {
  const SearchPaths *search = process->search;
  /* What ran a script is its interpreter, which the core names. */
  bool is_named = search->executable && !file_is_script(search->executable);
  ElfFile *named = is_named ? elf_file_open(NULL, search->executable, error) : NULL;
  if (is_named && !named) return false;

  process_add_mapped_modules(process, jobs);
  add_vdso(process);
  process->executable = process_module_at(process, core_auxv(process->core, AT_ENTRY));
  if (!process->executable) process->executable = add_unmapped_executable(process, named);
  if (named) use_named_executable(process, named);
  follow_link_map(process);

  g_ptr_array_sort_with_data(process->modules, compare_search_order, process->executable);
  for (guint i = 0; i < process->modules->len; i++) {
    Module *module = process->modules->pdata[i];
    module->index = i;
    process->is_minimised |= module->is_minimised;
  }
  return true;
}
