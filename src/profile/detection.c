/* Every report asks every module, and nearly always the answer is no. So a module is searched in
 * one pass for the names of all profiles. */
#include "coreinspect/profile/detection.h"

#include "coreinspect/debuginfo/names.h"
#include "coreinspect/debuginfo/spelling.h"
#include "private.h"

typedef struct {
  const Profile *profile;
  const Entry *names;
  GRegex *traces_of_names, *rtti_names;
  bool *applies; /* by module */
} Detector;

struct Detection {
  const Process *process;
  guint count;
  bool *is_unused; /* by module */
  Detector detectors[];
};

/* Text that a symbol of this name has, however it is mangled. */
static char *spell_trace_of_symbol(const char *name) {
  int length = (int)strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
  if (length && g_str_has_prefix(name + length, "::") && !g_str_has_prefix(name, "std::"))
    return g_strdup_printf("%d%.*s", length, length, name);
  const char *last = name_last_component(name);
  return g_regex_escape_string(last, (int)strcspn(last, "<"));
}

static char *spell_rtti_name(const char *class) {
  g_auto(GStrv) components = g_strsplit(class, "::", -1);
  g_autoptr(GString) mangled = g_string_new(components[1] ? "N" : "");
  for (char **component = components; *component; component++)
    g_string_append_printf(mangled, "%zu%s", strlen(*component), *component);
  if (components[1]) g_string_append_c(mangled, 'E');
  return g_regex_escape_string(mangled->str, (int)mangled->len + 1);
}

/* Compiled, a pattern is three times as fast as memmem. NULL if there are no words. */
static GRegex *match_any(const Entry *entry, char *(*spell)(const char *word)) {
  if (!entry) return NULL;
  g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
  for (char **word = entry->words; word && *word; word++) g_ptr_array_add(choices, spell(*word));
  g_ptr_array_add(choices, NULL);
  g_autofree char *pattern = g_strjoinv("|", (char **)choices->pdata);
  GRegex *regex = *pattern ? g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL) : NULL;
  /* Newer GLibs finish compiling at the first match, which two threads must not share. */
  if (regex) g_regex_match(regex, " ", 0, NULL);
  return regex;
}

Detection *detection_create(const GPtrArray *profiles, const Process *process) {
  Detection *detection = g_malloc(sizeof *detection + profiles->len * sizeof(Detector));
  *detection = (Detection){process, profiles->len, g_new0(bool, process->modules->len)};
  for (guint i = 0; i < profiles->len; i++) {
    const Profile *profile = profiles->pdata[i];
    const Entry *names = block_entry(profile->blocks->pdata[0], "detect");
    detection->detectors[i] = (Detector){
        profile, names, match_any(names, spell_trace_of_symbol),
        match_any(block_entry(profile->blocks->pdata[0], "detect-class"), spell_rtti_name),
        g_new0(bool, process->modules->len)};
  }
  return detection;
}

void detection_destroy(Detection *detection) {
  for (guint i = 0; i < detection->count; i++) {
    g_clear_pointer(&detection->detectors[i].traces_of_names, g_regex_unref);
    g_clear_pointer(&detection->detectors[i].rtti_names, g_regex_unref);
    g_free(detection->detectors[i].applies);
  }
  g_free(detection->is_unused);
  g_free(detection);
}

static ElfSection *constants_of(Module *module) {
  return module->file && module_header(module, PT_TLS) ? elf_file_section(module->file, ".rodata")
                                                       : NULL;
}

/* True unless the thread's variables of the module are known to be all zeros, or not yet made. */
static bool may_have_state(Inspector *inspector, const Thread *thread, Module *module) {
  uint64_t block = 0;
  Absence absence = tls_block(inspector, thread, module, &block);
  if (absence) return absence != ABSENT_NOT_ALLOCATED;
  uint64_t size = module_header(module, PT_TLS)->p_memsz;
  Bytes bytes = core_view(inspector_process(inspector)->core, block, size);
  return bytes.size < size || !bytes_are_zero(bytes);
}

static bool is_used(Inspector *inspector, const GPtrArray *stacks, Module *module) {
  FOR_EACH_POINTER (const Stack, stack, stacks) {
    FOR_EACH_ELEMENT (const Frame, frame, stack->frames)
      if (frame->site->module == module) return true;
    if (may_have_state(inspector, stack->thread, module)) return true;
  }
  return false;
}

void detection_skip_unused(Detection *detection, Inspector *inspector, const GPtrArray *stacks) {
  enum { LEAST_WORTH_ASKING = 4 << 20 };
  FOR_EACH_POINTER (Module, module, detection->process->modules)
    detection->is_unused[module->index] =
        section_bytes(constants_of(module)).size >= LEAST_WORTH_ASKING &&
        !is_used(inspector, stacks, module);
}

static bool has_symbol(Module *module, const Entry *names) {
  if (!names) return false;
  Symbol symbol;
  for (char **name = names->words; name && *name; name++)
    if (module_find_demangled(module, *name, &symbol)) return true;
  return false;
}

/* Only thread-local state can be found without symbols, so no other module is searched. */
static bool is_stripped_with_class(Module *module, const GRegex *classes) {
  return classes && constants_of(module) &&
         !elf_file_section(module_debug_file(module), ".symtab") &&
         bytes_match(section_whole(constants_of(module)), classes);
}

static bool is_searched(const Detector *detector, const Module *module) {
  return !detector->profile->built_in_text || !module_is_runtime(module);
}

typedef struct {
  const Detection *detection;
  const Module *module;
  bool *has_trace; /* by detector */
} TraceSearch;

static void find_traces(Bytes names, void *data) {
  const TraceSearch *search = data;
  for (guint i = 0; i < search->detection->count; i++) {
    const Detector *detector = &search->detection->detectors[i];
    if (!search->has_trace[i] && detector->traces_of_names && is_searched(detector, search->module))
      search->has_trace[i] = bytes_match(names, detector->traces_of_names);
  }
}

static bool applies(const Detector *detector, Module *module, bool has_trace, bool is_unused) {
  const Entry *modules = block_entry(detector->profile->blocks->pdata[0], "modules");
  if (!detector->names && !detector->rtti_names)
    return modules ? g_pattern_match_simple(modules->words[0], module->name)
                   : !module_is_runtime(module);
  if (!is_searched(detector, module)) return false;
  return ((has_trace || !detector->traces_of_names) && has_symbol(module, detector->names)) ||
         (!is_unused && is_stripped_with_class(module, detector->rtti_names));
}

void detection_examine(Module *module, void *data) {
  Detection *detection = data;
  if (module->is_generated) return;
  g_autofree bool *has_trace = g_new0(bool, detection->count);
  bool needs_names = false;
  for (guint i = 0; i < detection->count; i++)
    needs_names |=
        detection->detectors[i].traces_of_names && is_searched(&detection->detectors[i], module);
  if (needs_names)
    module_scan_symbol_names(module, find_traces, &(TraceSearch){detection, module, has_trace});
  for (guint i = 0; i < detection->count; i++)
    detection->detectors[i].applies[module->index] = applies(
        &detection->detectors[i], module, has_trace[i], detection->is_unused[module->index]);
}

GPtrArray *detection_modules(const Detection *detection, guint profile) {
  const GPtrArray *all = detection->process->modules;
  GPtrArray *modules = g_ptr_array_new();
  FOR_EACH_POINTER (Module, module, all)
    if (!module->is_generated && detection->detectors[profile].applies[module->index])
      g_ptr_array_add(modules, module);
  return modules;
}
