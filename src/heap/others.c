/* Allocators that cannot be read. Where one does the work, glibc's heap would be a false answer. */
#include "coreinspect/heap/allocator.h"
#include "coreinspect/image/symbols.h"

static const struct Other {
  const char *name;
  const char *symbol; /* beside its malloc */
  const char *file;   /* part of its library's name */
  const char *text;   /* of a message, which stripping leaves */
} others[] = {
    {"AddressSanitizer", "__asan_init", "asan", "AddressSanitizer: CHECK failed"},
    {"HWAddressSanitizer", "__hwasan_init", "hwasan", NULL},
    {"ThreadSanitizer", "__tsan_init", "libtsan", NULL},
    {"MemorySanitizer", "__msan_init", NULL, NULL},
    {"LeakSanitizer", "__lsan_do_leak_check", "liblsan", NULL},
    {"scudo", "__scudo_print_stats", "scudo", "Scudo ERROR: "},
    {"jemalloc", "mallctl", "libjemalloc", "<jemalloc>: "},
    {"tcmalloc", "tc_malloc", "libtcmalloc", "TCMALLOC_"},
    {"mimalloc", "mi_malloc", "libmimalloc", "mimalloc: "},
    {"tbbmalloc", "__TBB_malloc_proxy", "libtbbmalloc_proxy", NULL},
    {0},
};

static bool is_being_read(const Heap *heap, const struct Other *other) {
  return g_strcmp0(heap_allocator_name(heap), other->name) == 0;
}

static void decline(Heap *heap, const struct Other *other, const Module *module) {
  heap_decline(heap, other->name, "the allocator is %s, in %s%s", other->name, module->name,
               strcmp(other->name, "jemalloc") == 0 ? ", which has no DWARF" : "");
}

static bool has_text(const Module *module, const char *section, const char *text, size_t size) {
  Bytes bytes = section_whole(elf_file_section(module->file, section));
  return bytes.size && memmem(bytes.data, bytes.size, text, size);
}

static void decline_by_text(Heap *heap, Module *module) {
  /* Python carries a mimalloc that it seldom uses. */
  if (!module || !module->file || module_find_symbol(module, "PyObject_Malloc", &(Symbol){0}))
    return;
  for (const struct Other *other = others; other->name; other++)
    if (other->text && !is_being_read(heap, other) &&
        has_text(module, ".rodata", other->text, strlen(other->text)))
      decline(heap, other, module);
}

static bool imports(Module *module, const char *name) {
  return has_text(module, ".dynstr", name, strlen(name) + 1) &&
         !module_find_symbol(module, name, &(Symbol){0});
}

/* One that only counts or checks passes each call on, and gets no memory from the kernel. */
static bool is_wrapper(Module *module) {
  return imports(module, "__libc_malloc") ||
         (imports(module, "dlsym") && !imports(module, "mmap") && !imports(module, "mmap64") &&
          !imports(module, "sbrk"));
}

/* True if the module's malloc is the last that a call comes to. */
static bool serves_malloc(Heap *heap, const Process *process, Module *module) {
  Symbol symbol;
  bool has_malloc = module->file && module_find_symbol(module, "malloc", &symbol) &&
                    (symbol.is_exported || !module_header(module, PT_INTERP));
  for (const struct Other *other = others; other->name; other++) {
    if (module->file ? !has_malloc || !module_find_symbol(module, other->symbol, &symbol)
                     : !other->file || !strstr(module->name, other->file))
      continue;
    if (!is_being_read(heap, other)) decline(heap, other, module);
    return true;
  }
  if (!has_malloc || is_wrapper(module)) return false;
  /* In a static program, it may be the C library's. */
  if (heap_allocator_name(heap) || process_is_static(process)) return true;
  decline_by_text(heap, module);
  heap_decline(heap, "unknown", "%s has a malloc of its own", module->name);
  return true;
}

static void *open_others(Heap *heap, const HeapInputs *inputs) {
  const Process *process = inspector_process(inputs->inspector);
  const Module *program = process->executable;
  if (program && program->file && elf_file_section(program->file, ".go.buildinfo"))
    heap_decline(heap, "Go", "the allocator is that of Go's runtime");
  Symbol first;
  bool is_exported = process_find_export(process, "malloc", &first);
  FOR_EACH_POINTER (Module, module, process->modules) {
    if (module_is_runtime(module) || (is_exported && module->file && module != first.module))
      continue;
    if (serves_malloc(heap, process, module)) break;
  }
  if (!heap_allocator_name(heap) && process_uses_musl(process))
    heap_decline(heap, "musl", "the allocator is musl's");
  return NULL;
}

const Allocator allocator_others = {"others", .open = open_others};

/* One that is linked in under other names, or stripped, shows only in the program's messages. That
 * search is slow, so it waits for a walk unless no other allocator was found. */

typedef struct {
  Heap *heap;
  Module *program;
} Search;

static void *open_hidden(Heap *heap, const HeapInputs *inputs) {
  Search search = {heap, inspector_process(inputs->inspector)->executable};
  if (!heap_allocator_name(heap)) decline_by_text(heap, search.program);
  return g_memdup2(&search, sizeof search);
}

static void survey(void *state) {
  const Search *search = state;
  decline_by_text(search->heap, search->program);
}

const Allocator allocator_hidden = {"hidden", .is_nested = true, .open = open_hidden,
                                    .close = g_free, .survey = survey};
