/* Native frames are not the whole story of a program that runs in a runtime which is not read. */
#include "coreinspect/debuginfo/own_tables.h"
#include "state.h"

enum { FRAMES_EXAMINED = 256 };

/* Each is known by the start of the name of a library or function that runs its programs. */
static const struct {
  const char *name, *language, *signs[5];
} runtimes[] = {
    {"a Java virtual machine", "Java", {"libjvm.so", "libj9vm"}},
    {"V8", "JavaScript", {"v8::internal::", "Builtins_", "libv8.so", "libnode.so", "node::Start"}},
    {"the .NET runtime", ".NET", {"libcoreclr.so", "libmonosgen-", "mono_jit_runtime_invoke"}},
    {"the Ruby interpreter", "Ruby", {"libruby", "rb_vm_exec", "ruby_run_node"}},
    {"the Perl interpreter", "Perl", {"Perl_runops_"}},
    {"the PHP interpreter", "PHP", {"zend_execute", "php_execute_script"}},
    {"a Lua interpreter", "Lua", {"luaV_execute", "lua_pcall", "lua_resume"}},
    {"the Julia runtime", "Julia", {"libjulia-internal.so"}},
    {"the Erlang runtime", "Erlang", {"beam.smp"}},
    {"PyPy", "Python", {"libpypy"}},
};

static bool starts_with(const char *text, const char *start) {
  return text && start && *text == *start && g_str_has_prefix(text, start);
}

static void examine_site(Analysis *analysis, const Site *site, int32_t tid, bool *is_named) {
  const char *function = site_outermost(site)->function;
  for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++) {
    for (size_t j = 0; j < G_N_ELEMENTS(runtimes->signs) && !is_named[i]; j++) {
      const char *sign = runtimes[i].signs[j];
      is_named[i] = starts_with(site->module->name, sign) || starts_with(function, sign);
      if (is_named[i])
        analysis_warn(analysis, WARNING_RUNTIME_NOT_READ,
                      "thread %d is in %s (%s), whose %s frames are not read; only native ones are "
                      "shown",
                      tid, runtimes[i].name, site->module->name, runtimes[i].language);
    }
  }
}

void warn_of_unread_runtimes(Analysis *analysis) {
  bool is_named[G_N_ELEMENTS(runtimes)] = {0};
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (const Stack, stack, analysis->facts.stacks) {
    for (guint i = 0; i < MIN(stack->frames->len, FRAMES_EXAMINED); i++) {
      const Frame *frame = stack_frame(stack, i);
      if (frame->site->module && frame->found_by != FOUND_BY_SCAN &&
          g_hash_table_add(seen, frame->site))
        examine_site(analysis, frame->site, stack->thread->tid, is_named);
    }
  }
  FOR_EACH_POINTER (const Module, module, analysis->process->modules) {
    const char *refusal = debug_info_table_refusal(analysis->info, module);
    if (refusal && analysis_is_on_stack(analysis, module))
      analysis_warn(analysis, WARNING_RUNTIME_NOT_READ,
                    "the runtime in %s is not read, so the real cause may be missing: %s",
                    module->name, refusal);
  }
}
