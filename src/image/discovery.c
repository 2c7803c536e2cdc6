/* Finds the modules. NT_FILE survives truncation but some cores lack it; the link map is in memory,
 * which truncation takes first. So both are read, and each fills in what the other misses. */
#include "discovery.h"

#include "coreinspect/image/symbols.h"
#include "module_private.h"

enum { MAX_LINK_MAP_ENTRIES = 65536, PAGE_SIZE = 4096 };

/* The public head of the dynamic linker's record of a module. */
typedef struct {
  uint64_t bias, name, dynamic, next, previous;
} LinkMapEntry;

Module *process_add_module(Process *process, Module *module) {
  ModuleRange entry = {module->range, module};
  g_array_insert_val(process->module_ranges,
                     ranges_after(process->module_ranges, module->range.start), entry);
  g_ptr_array_add(process->modules, module);
  return module;
}

static const Mapping *mapping_at(const Core *core, guint index) {
  return index < core->mappings->len ? &g_array_index(core->mappings, Mapping, index) : NULL;
}

/* The run of mappings of one file that starts at `first`. */
static Range run_of_mappings(const Core *core, guint first) {
  const Mapping *start = mapping_at(core, first);
  Range run = start->range;
  for (const Mapping *next; (next = mapping_at(core, ++first)); run.end = next->range.end)
    if (strcmp(next->path, start->path) != 0) break;
  return run;
}

static bool may_hold_code(const Core *core, Range range) {
  for (guint i = ranges_after(core->mappings, range.start - 1);; i++) {
    const Mapping *mapping = mapping_at(core, i);
    if (!mapping || mapping->range.start >= range.end) return false;
    const Segment *segment = core_segment_at(core, mapping->range.start);
    if (!segment || segment->flags & PF_X) return true;
  }
}

/* A binary that the program mapped as plain data has one mapping; a loaded one has its segments,
 * each at the address and file offset that its headers give. */
static bool is_loaded_as_laid_out(const Core *core, const Module *module, const Mapping *first) {
  bool has_other_mapping = false;
  bool has_one_load = true;
  for (guint i = 0; i < module->headers->len; i++) {
    const Elf64_Phdr *load = &g_array_index(module->headers, Elf64_Phdr, i);
    if (load->p_type != PT_LOAD || !load->p_filesz) continue;
    uint64_t address = module->bias + load->p_vaddr;
    const Mapping *mapping = ranges_find(core->mappings, address);
    has_one_load &= load == module_header(module, PT_LOAD);
    /* Code may have been moved to huge pages, which belong to no file. */
    if (!mapping || strcmp(mapping->path, first->path) != 0) continue;
    if (mapping->file_offset + address - mapping->range.start != load->p_offset) return false;
    has_other_mapping |= mapping != first;
  }
  return has_other_mapping || (has_one_load && may_hold_code(core, first->range));
}

static void refuse_for_its_layout(Module *module) {
  g_clear_pointer(&module->file, elf_file_close);
  module->status = FILE_MISMATCH;
  module->refusal = g_strdup_printf("%s has another layout", module->path);
}

static void add_mapped_module(Process *process, const SearchPaths *search, guint index) {
  const Core *core = process->core;
  const Mapping *mapping = mapping_at(core, index);
  uint64_t base = mapping->range.start;
  g_autoptr(Module) module = module_create(mapping->path, search);
  if (module_read_from_core(module, core, base)) {
    if (!is_loaded_as_laid_out(core, module, mapping)) return;
    module_find_file(module, core);
  } else {
    Range run = run_of_mappings(core, index);
    bool is_single = run.end == mapping->range.end;
    if (is_single || core_bytes_at(core, base).size || !may_hold_code(core, run)) return;
    module->range = run;
    module->bias = base;
    module_find_file(module, core);
    if (module->file && module_read_headers(module, module->file->bytes)) {
      module_place(module, base - module_link_base(module));
      if (!is_loaded_as_laid_out(core, module, mapping)) {
        refuse_for_its_layout(module);
        g_array_set_size(module->headers, 0);
        module->range = run;
      }
    }
  }
  process_add_module(process, g_steal_pointer(&module));
}

static void add_mapped_modules(Process *process, const SearchPaths *search) {
  const Mapping *mapping = NULL;
  for (guint i = 0; (mapping = mapping_at(process->core, i)); i++)
    if (mapping->file_offset == 0 && !process_module_at(process, mapping->range.start))
      add_mapped_module(process, search, i);
}

static void add_vdso(Process *process, const SearchPaths *search) {
  uint64_t base = core_auxv(process->core, AT_SYSINFO_EHDR);
  g_autoptr(Module) module = module_create("[vdso]", search);
  if (!base || !module_read_from_core(module, process->core, base)) return;
  module->file = elf_file_from_memory(module->path, core_bytes_at(process->core, base));
  if (!module->file) return;
  module->status = FILE_VERIFIED;
  process_add_module(process, g_steal_pointer(&module));
}

/* Without NT_FILE, the auxiliary vector says where the executable is and what it was called. */
static Module *add_unmapped_executable(Process *process, const SearchPaths *search,
                                       const ElfFile *named) {
  const Core *core = process->core;
  g_autoptr(GString) path = g_string_new(NULL);
  if (process_read_string(process, core_auxv(core, AT_EXECFN), PATH_MAX, path))
    g_string_assign(path, named ? named->path : process_name(process));
  g_autoptr(Module) module = module_create(path->str, search);
  bool in_core =
      module_read_from_core(module, core, core_auxv(core, AT_PHDR) & ~(uint64_t)(PAGE_SIZE - 1));
  module_find_file(module, core);
  if (!in_core) {
    const ElfFile *file = named ? named : module->file;
    if (!file || !core_auxv(core, AT_ENTRY) || !module_read_headers(module, file->bytes))
      return NULL;
    module_place(module, core_auxv(core, AT_ENTRY) - module->entry);
  }
  return process_add_module(process, g_steal_pointer(&module));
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
  module_offer_file(module, process->core, named);
  if (module->file && !module->headers->len && module_read_headers(module, module->file->bytes))
    module_place(module, module->range.start - module_link_base(module));
  if (module->status == FILE_MISMATCH && right_path) {
    g_autofree char *reason = module->refusal;
    module->refusal = g_strdup_printf("%s; %s is the right one", reason, right_path);
  }
}

/* The address of the dynamic linker's r_debug, or 0. */
static uint64_t find_rendezvous(const Process *process) {
  Module *executable = process->executable;
  const Elf64_Phdr *dynamic = executable ? module_header(executable, PT_DYNAMIC) : NULL;
  if (!dynamic) return 0;
  Bytes entries = core_bytes_at(process->core, executable->bias + dynamic->p_vaddr);
  for (Cursor cursor = cursor_over(bytes_slice(entries, 0, dynamic->p_memsz)); cursor.left;) {
    uint64_t tag = cursor_uint(&cursor, WORD_SIZE);
    uint64_t value = cursor_uint(&cursor, WORD_SIZE);
    if (tag == DT_DEBUG) return value;
  }
  Symbol symbol;
  return module_find_symbol(executable, "_r_debug", &symbol) ? symbol.address : 0;
}

static Module *add_linked_module(Process *process, const SearchPaths *search,
                                 const LinkMapEntry *entry) {
  g_autoptr(GString) path = g_string_new(NULL);
  if (process_read_string(process, entry->name, PATH_MAX, path) || !path->len) return NULL;
  if (entry->bias == core_auxv(process->core, AT_SYSINFO_EHDR)) return NULL;
  g_autoptr(Module) module = module_create(path->str, search);
  bool in_core = module_read_from_core(module, process->core, entry->bias);
  module_find_file(module, process->core);
  if (!in_core && module->file && module_read_headers(module, module->file->bytes))
    module_place(module, entry->bias);
  const Elf64_Phdr *dynamic = module_header(module, PT_DYNAMIC);
  if (!dynamic || module->bias + dynamic->p_vaddr != entry->dynamic) {
    if (in_core || entry->dynamic <= entry->bias) return NULL;
    if (module->file) refuse_for_its_layout(module);
    g_array_set_size(module->headers, 0);
    module->bias = entry->bias;
    module->range = (Range){entry->bias, entry->dynamic + 1};
  }
  return process_add_module(process, g_steal_pointer(&module));
}

/* Numbers the modules in the order of the link map, and the rest after them. */
static void follow_link_map(Process *process, const SearchPaths *search) {
  uint64_t rendezvous = find_rendezvous(process);
  uint64_t address = 0;
  if (rendezvous) process_read_word(process, rendezvous + WORD_SIZE, &address);
  uint64_t previous = 0;
  for (unsigned rank = 1; address && rank < MAX_LINK_MAP_ENTRIES; rank++) {
    LinkMapEntry entry;
    if (process_read(process, address, &entry, sizeof entry) || entry.previous != previous) break;
    Module *module = process_module_at(process, entry.dynamic);
    if (!module) module = add_linked_module(process, search, &entry);
    if (module && !module->link_map) {
      module->link_map = address;
      module->index = rank;
      /* The first entry is the program, even if the kernel started only its dynamic linker. */
      if (rank == 1) process->executable = module;
    }
    previous = address;
    address = entry.next;
  }
}

static int compare_search_order(const void *a, const void *b, void *executable) {
  const Module *modules[] = {*(Module *const *)a, *(Module *const *)b};
  unsigned ranks[2];
  for (size_t i = 0; i < 2; i++)
    ranks[i] = modules[i] == executable ? 0 : modules[i]->link_map ? modules[i]->index : UINT_MAX;
  return (ranks[0] > ranks[1]) - (ranks[0] < ranks[1]);
}

bool process_discover_modules(Process *process, const SearchPaths *search, GError **error) {
  /* What ran a script is its interpreter, which the core names. */
  bool is_named = search->executable && !file_is_script(search->executable);
  ElfFile *named = is_named ? elf_file_open(NULL, search->executable, error) : NULL;
  if (is_named && !named) return false;

  add_mapped_modules(process, search);
  add_vdso(process, search);
  process->executable = process_module_at(process, core_auxv(process->core, AT_ENTRY));
  if (!process->executable) process->executable = add_unmapped_executable(process, search, named);
  if (named) use_named_executable(process, named);
  follow_link_map(process, search);

  g_ptr_array_sort_with_data(process->modules, compare_search_order, process->executable);
  for (guint i = 0; i < process->modules->len; i++)
    ((Module *)process->modules->pdata[i])->index = i;
  return true;
}
