#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "discovery.h"
#include "module_private.h"
#include "regular_file.h"

static Process *process_create(Core *core, const SearchPaths *search) {
  Process *process = g_new0(Process, 1);
  process->core = core;
  process->arch = core->arch;
  process->word_size = core->arch->platform.word_size;
  process->search = search;
  process->contradictions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  process->modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_destroy);
  process->module_ranges = g_array_new(FALSE, FALSE, sizeof(ModuleRange));
  return process;
}

Process *process_from_core(Core *core, const SearchPaths *search, unsigned jobs, GError **error) {
  g_autoptr(Process) process = process_create(core, search);
  if (!process_discover_modules(process, jobs, error)) return NULL;
  process_complete_threads(process);
  return g_steal_pointer(&process);
}

void process_refuse_file(Process *process, const ElfFile *file, const char *reason) {
  g_hash_table_insert(process->contradictions, g_strdup(file->path), (void *)reason);
  g_clear_pointer(&process->registered_code, g_array_unref);
  g_array_set_size(process->module_ranges, 0);
  g_ptr_array_set_size(process->modules, 0);
  process->executable = NULL;
  process_discover_modules(process, 1, NULL);
}

Process *process_open(const char *core_path, const SearchPaths *search, GError **error) {
  Core *core = core_open(core_path, NULL, error);
  return core ? process_from_core(core, search, 1, error) : NULL;
}

bool file_is_script(const char *path) {
  g_autoptr(GMappedFile) file = regular_file_map(NULL, path, false);
  return file && (bytes_start_with(bytes_of_mapping(file), "#!") || g_str_has_suffix(path, ".py"));
}

bool file_is_binary(const char *path) {
  g_autoptr(ElfFile) file = elf_file_open(NULL, path, NULL);
  return file;
}

Process *process_open_binary(const char *path, const SearchPaths *search, GError **error) {
  g_autoptr(Module) module = module_create(path, search);
  module->file = elf_file_open(NULL, path, error);
  if (!module->file) return NULL;
  const Arch *arch = module->file->arch;
  if (!arch || !module_read_headers(module, module->file->bytes)) {
    (void)fail(error, "%s is not a program or library for a supported CPU", path);
    return NULL;
  }
  module_place(module, 0);
  module->status = FILE_VERIFIED;
  Core *core = core_create(path);
  core->arch = arch;
  Process *process = process_create(core, search);
  process->executable = process_add_module(process, g_steal_pointer(&module));
  return process;
}

GMappedFile *source_file_open(const char *root, const char *path) {
  return regular_file_map(root, path, false);
}

void process_close(Process *process) {
  g_clear_pointer(&process->registered_code, g_array_unref);
  g_array_unref(process->module_ranges);
  g_ptr_array_unref(process->modules);
  g_hash_table_unref(process->contradictions);
  core_close(process->core);
  g_free(process);
}

Module *process_module_at(const Process *process, uint64_t address) {
  const ModuleRange *found = ranges_find(process->module_ranges, address);
  return found ? found->module : NULL;
}

const char *process_name(const Process *process) {
  if (process->executable) return process->executable->name;
  return process->core->command ? process->core->command : "the program";
}

/* A script's path is given to the kernel too, but the first argument is then its interpreter. */
char *process_alias(const Process *process) {
  const Core *core = process->core;
  g_autoptr(GString) path = g_string_new(NULL);
  if (!core->command_line || !process->executable ||
      process_module_at(process, core_auxv(core, AT_ENTRY)) != process->executable ||
      process_read_string(process, core_auxv(core, AT_EXECFN), PATH_MAX, path) ||
      g_str_has_prefix(path->str, "/proc/") || g_str_has_prefix(path->str, "/dev/"))
    return NULL;
  const char *name = path_basename(path->str);
  const char *own = process_name(process);
  g_autofree char *first = g_strndup(core->command_line, strcspn(core->command_line, " "));
  return strcmp(path_basename(first), name) == 0 && !g_str_has_prefix(own, name) &&
                 !g_str_has_prefix(name, own)
             ? g_strdup(name)
             : NULL;
}

/* musl links its threads' records in a ring, and each starts with its own address. */
static bool has_musl_threads(const Process *process) {
  enum { RECORD_WORDS = 25 };
  if (!process->core->threads->len) return false;
  uint64_t word = process->word_size;
  uint64_t record = g_array_index(process->core->threads, Thread, 0).cpu.thread_pointer;
  bool starts_at_pointer = process->arch->tls_below_thread_pointer;
  if (!starts_at_pointer) record -= RECORD_WORDS * word;
  uint64_t previous = (starts_at_pointer ? 2 : 1) * word;
  uint64_t next = process_word_or_zero(process, record + previous + word);
  return next && process_word_or_zero(process, record) == record &&
         process_word_or_zero(process, next + previous) == record;
}

bool process_uses_musl(const Process *process) {
  const Module *linker = process_module_at(process, core_auxv(process->core, AT_BASE));
  return linker ? strstr(linker->path, "musl") != NULL : has_musl_threads(process);
}
