/* Which modules have to do with OpenCL, and which of them is a kernel. */
#include "private.h"

static bool is_known_implementation(const Module *module) {
  return g_str_has_prefix(module->name, "libOpenCL") || g_str_has_prefix(module->name, "libpocl") ||
         g_str_has_prefix(module->name, OPENCL_LAYER_NAME);
}

static bool mentions(Bytes names, const char *name) {
  return names.size && memmem(names.data, names.size, name, strlen(name));
}

static bool is_loader(const Module *module) {
  return g_str_has_prefix(module->name, "libOpenCL") && module->file &&
         mentions(section_whole(elf_file_section(module->file, ".rodata")), "OpenCL/vendors");
}

static bool may_be_driver(Module *module) {
  return is_known_implementation(module) || (!module->file && !module_is_runtime(module)) ||
         module_exports(module, "clGetExtensionFunctionAddress");
}

static bool links_to_opencl(const Process *process) {
  FOR_EACH_POINTER (const Module, module, process->modules)
    if (is_known_implementation(module)) return true;
  return false;
}

/* Many programs have the loader only because a library links to it. It loads the drivers at its
 * first call, so without one there can be no buffer. */
bool process_uses_opencl(const Process *process) {
  if (!links_to_opencl(process)) return false;
  FOR_EACH_POINTER (Module, module, process->modules)
    if (may_be_driver(module) && !is_loader(module)) return true;
  return false;
}

static Role role_of(const Module *module) {
  if (is_known_implementation(module)) return ROLE_IMPLEMENTS;
  if (!module->file) return ROLE_NONE;
  Bytes names = section_whole(elf_file_section(module->file, ".dynstr"));
  if (mentions(names, "clInitLayer") || mentions(names, "clIcdGetPlatformIDsKHR"))
    return ROLE_IMPLEMENTS;
  return mentions(names, "clCreate") ? ROLE_CREATES_OBJECTS : ROLE_NONE;
}

Role *opencl_module_roles(const Process *process) {
  Role *roles = g_new(Role, process->modules->len);
  for (guint i = 0; i < process->modules->len; i++) roles[i] = role_of(process->modules->pdata[i]);
  return roles;
}

static char *kernel_of_symbol(const char *symbol) {
  static const char prefix[] = "_pocl_kernel_";
  static const char *const suffixes[] = {"_workgroup", "_workgroup_fast"};
  if (!g_str_has_prefix(symbol, prefix)) return NULL;
  const char *name = symbol + strlen(prefix);
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
    if (g_str_has_suffix(name, suffixes[i]))
      return g_strndup(name, strlen(name) - strlen(suffixes[i]));
  return g_strdup(name);
}

/* The cache is seldom at hand where a core is read, but its paths are in the core:
 * .../NAME/64-1-1-OPTIONS/NAME.so, with the size of a work group in the middle. */
static char *kernel_of_path(const char *path) {
  /* Few paths get as far as the pattern, which is slow to compile. */
  if (!g_pattern_match_simple("*/*-*-*/*.so", path)) return NULL;
  g_autoptr(GRegex) layout =
      g_regex_new("/(\\w+)/\\d+-\\d+-\\d+[^/]*/\\1\\.so$", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(layout, path, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

char *opencl_running_kernel(const Stack *stack) {
  enum { DEEPEST_KERNEL = 64 };
  if (!links_to_opencl(stack->process)) return NULL;
  char *name = NULL;
  for (guint i = 0; i < MIN(stack->frames->len, DEEPEST_KERNEL) && !name; i++) {
    const Site *site = stack_frame(stack, i)->site;
    Symbol symbol;
    if (!site->module || module_is_runtime(site->module)) continue;
    if (module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol))
      name = kernel_of_symbol(symbol.name);
    if (!name) name = kernel_of_path(site->module->path);
  }
  return name;
}
