#include "discovery.h"
#include "module_private.h"

Process *process_open(const char *core_path, const SearchPaths *search, GError **error) {
  Core *core = core_open(core_path, error);
  if (!core) return NULL;
  g_autoptr(Process) process = g_new0(Process, 1);
  process->core = core;
  process->arch = core->arch;
  process->modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_destroy);
  process->module_ranges = g_array_new(FALSE, FALSE, sizeof(ModuleRange));
  return process_discover_modules(process, search, error) ? g_steal_pointer(&process) : NULL;
}

void process_close(Process *process) {
  g_array_unref(process->module_ranges);
  g_ptr_array_unref(process->modules);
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

bool process_uses_musl(const Process *process) {
  const Module *linker = process_module_at(process, core_auxv(process->core, AT_BASE));
  return linker && strstr(linker->path, "musl");
}
