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
};

#define FOR_EACH_OTHER(other) \
  for (const struct Other *other = others; other < others + G_N_ELEMENTS(others); other++)

static bool is_being_read(const Heap *heap, const struct Other *other) {
  return g_strcmp0(heap_allocator_name(heap), other->name) == 0;
}

static void decline(Heap *heap, const struct Other *other, const Module *module) {
  if (strcmp(other->name, "jemalloc") != 0)
    heap_decline(heap, other->name, "the heap is %s's, in %s, which cannot be read", other->name,
                 module->name);
  else
    heap_decline(heap, other->name, "jemalloc is read only with the DWARF of %s", module->name);
}

static bool has_text(const Module *module, const char *section, const char *text, size_t size) {
  Bytes bytes = section_whole(elf_file_section(module->file, section));
  return bytes.size && memmem(bytes.data, bytes.size, text, size);
}

static bool imports(const Module *module, const char *name) {
  return has_text(module, ".dynstr", name, strlen(name) + 1);
}

/* One that only counts or checks passes each call on, and gets no memory from the kernel. */
static bool is_wrapper(const Module *module) {
  return imports(module, "__libc_malloc") ||
         (imports(module, "dlsym") && !imports(module, "mmap") && !imports(module, "mmap64") &&
          !imports(module, "sbrk"));
}

/* True if the module's malloc is the last that a call comes to. */
static bool serves_malloc(Heap *heap, Module *module) {
  Symbol symbol;
  bool has_malloc = module->file && module_find_symbol(module, "malloc", &symbol) &&
                    (symbol.is_exported || !module_header(module, PT_INTERP));
  FOR_EACH_OTHER(other) {
    if (module->file ? !has_malloc || !module_find_symbol(module, other->symbol, &symbol)
                     : !other->file || !strstr(module->name, other->file))
      continue;
    if (!is_being_read(heap, other)) decline(heap, other, module);
    return true;
  }
  if (!has_malloc || is_wrapper(module)) return false;
  if (!heap_allocator_name(heap) && !module_find_symbol(module, "__libc_malloc", &symbol))
    heap_decline(heap, "unknown", "%s has a malloc of its own, which cannot be read", module->name);
  return true;
}

typedef struct {
  Heap *heap;
  const Process *process;
} Others;

static void *open_others(Heap *heap, const HeapInputs *inputs) {
  const Process *process = inspector_process(inputs->inspector);
  const Module *program = process->executable;
  if (program && program->file && elf_file_section(program->file, ".go.buildinfo"))
    heap_decline(heap, "Go", "the heap is that of Go's runtime, which cannot be read");
  Symbol first;
  bool is_exported = process_find_export(process, "malloc", &first);
  FOR_EACH_POINTER (Module, module, process->modules) {
    if (module_is_runtime(module) && !strstr(module->name, "san")) continue;
    if (is_exported && module->file && module != first.module) continue;
    if (serves_malloc(heap, module)) break;
  }
  if (!heap_allocator_name(heap) && process_uses_musl(process))
    heap_decline(heap, "musl", "the heap is musl's, which cannot be read");
  return g_memdup2(&(Others){heap, process}, sizeof(Others));
}

/* A program may have one linked in under other names. This search is too slow for a glance. */
static void survey(void *state) {
  const Others *search = state;
  Module *program = search->process->executable;
  Symbol symbol;
  /* Python carries a mimalloc that it seldom uses. */
  if (!program || !program->file || module_find_symbol(program, "PyObject_Malloc", &symbol)) return;
  FOR_EACH_OTHER(other)
  if (other->text && !is_being_read(search->heap, other) &&
      has_text(program, ".rodata", other->text, strlen(other->text)))
    decline(search->heap, other, program);
}

const Allocator allocator_others = {"others", .is_nested = true, .open = open_others,
                                    .close = g_free, .survey = survey};
