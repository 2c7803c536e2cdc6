/* Which modules a profile applies to. */
#include "coreinspect/debuginfo/names.h"
#include "profile_private.h"

/* True if a stripped module has the RTTI name of this class. */
static bool module_has_class(Module *module, const char *class) {
  /* Only thread-local state can be found without symbols, so no other module is searched. */
  if (!module->file || !module_header(module, PT_TLS) ||
      elf_file_section(module_debug_file(module), ".symtab"))
    return false;
  g_auto(GStrv) components = g_strsplit(class, "::", -1);
  g_autoptr(GString) mangled = g_string_new(components[1] ? "N" : "");
  for (char **component = components; *component; component++)
    g_string_append_printf(mangled, "%zu%s", strlen(*component), *component);
  if (components[1]) g_string_append_c(mangled, 'E');
  Bytes constants = section_whole(elf_file_section(module->file, ".rodata"));
  return constants.size && memmem(constants.data, constants.size, mangled->str, mangled->len + 1);
}

GPtrArray *profile_find_modules(const Profile *profile, const Process *process) {
  const Entry *detect = block_entry(profile->blocks->pdata[0], "detect");
  const Entry *classes = block_entry(profile->blocks->pdata[0], "detect-class");
  GPtrArray *modules = g_ptr_array_new();
  for (guint i = 0; i < process->modules->len; i++) {
    Module *module = process->modules->pdata[i];
    if (profile->built_in_text && module_is_runtime(module)) continue;
    bool applies = !detect && !classes && !module_is_runtime(module);
    Symbol symbol;
    for (char **name = detect ? detect->words : NULL; name && *name && !applies; name++)
      applies = module_find_demangled(module, *name, &symbol);
    for (char **name = classes ? classes->words : NULL; name && *name && !applies; name++)
      applies = module_has_class(module, *name);
    if (applies) g_ptr_array_add(modules, module);
  }
  return modules;
}
