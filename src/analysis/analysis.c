#include "coreinspect/debuginfo/own_tables.h"
#include "coreinspect/diagnose/watchdog.h"
#include "coreinspect/opencl/opencl.h"
#include "coreinspect/privacy/kinds.h"
#include "coreinspect/unwind/file_check.h"
#include "sketches.h"

static void warn_of_misfit(void *analysis, const char *message) {
  analysis_warn(analysis, WARNING_SOURCE_MISMATCH, "%s", message);
}

const Language *const *analysis_languages(const Analysis *analysis) {
  return analysis->options->languages ? analysis->options->languages : known_languages;
}

static void start_findings(Analysis *analysis) {
  analysis->sources = source_tree_create(analysis->options->source_dirs, warn_of_misfit, analysis);
  analysis->facts.inspector = inspector_create(analysis->info);
  analysis->runtimes = g_ptr_array_new_with_free_func(g_free);
  analysis->modules_on_stack = g_hash_table_new(NULL, NULL);
  analysis->explaining_sections = g_ptr_array_new();
  analysis->warnings = warnings_create();
}

Analysis *analysis_open(Core *core, const SearchPaths *search, const AnalysisOptions *options,
                        GError **error) {
  g_autoptr(Process) process = process_from_core(core, search, options->jobs, error);
  int chosen = !process               ? -1
               : options->only_thread ? core_find_thread(core, options->only_thread, error)
                                      : 0;
  if (chosen < 0) return NULL;
  process_check_files(process);
  Analysis *analysis = g_new(Analysis, 1);
  DebugInfo *info = debug_info_create(process);
  debug_info_set_search_reach(info, options->locals ? SEARCH_EVERYWHERE : SEARCH_NEARBY);
  *analysis = (Analysis){options, .chosen = chosen, .info = info};
  start_findings(analysis);
  for (const Language *const *language = analysis_languages(analysis); *language; language++)
    if ((*language)->tables) debug_info_add_reader(info, (*language)->tables);
  analysis->process = g_steal_pointer(&process);
  return analysis;
}

static void clear_findings(Analysis *analysis) {
  g_clear_pointer(&analysis->outlines, outlines_destroy);
  g_clear_pointer(&analysis->heap, heap_close);
  g_ptr_array_unref(analysis->explaining_sections);
  g_clear_pointer(&analysis->sections, g_ptr_array_unref);
  g_clear_pointer(&analysis->listed_threads, g_array_unref);
  if (analysis->signature.id) signature_clear(&analysis->signature);
  g_clear_pointer(&analysis->cause, cause_destroy);
  g_clear_pointer(&analysis->frameworks, frameworks_destroy);
  g_clear_pointer(&analysis->facts.threads, g_array_unref);
  FOR_EACH_POINTER (const Runtime, runtime, analysis->runtimes)
    runtime->language->close(runtime->state);
  g_ptr_array_unref(analysis->runtimes);
  g_clear_pointer(&analysis->facts.stacks, g_ptr_array_unref);
  inspector_destroy(analysis->facts.inspector);
  source_tree_destroy(analysis->sources);
  g_array_unref(analysis->warnings);
  g_hash_table_unref(analysis->modules_on_stack);
}

void analysis_close(Analysis *analysis) {
  clear_findings(analysis);
  debug_info_destroy(analysis->info);
  process_close(analysis->process);
  g_free(analysis);
}

void analysis_make_brief(Analysis *analysis) {
  analysis->is_brief = analysis->may_sketch = true;
  if (sketches_suffice(analysis)) return;
  clear_findings(analysis);
  debug_info_forget_sketches(analysis->info);
  *analysis = (Analysis){analysis->options, .is_brief = true, .chosen = analysis->chosen,
                         .process = analysis->process, .info = analysis->info};
  start_findings(analysis);
}

const AnalysisOptions *analysis_options(const Analysis *analysis) { return analysis->options; }
Inspector *analysis_inspector(const Analysis *analysis) { return analysis->facts.inspector; }
SourceTree *analysis_sources(const Analysis *analysis) { return analysis->sources; }
void analysis_limit_threads(Analysis *analysis, ThreadScope scope) { analysis->scope = scope; }

FormatOptions analysis_format(const Analysis *analysis, FormatLimits limits) {
  return (FormatOptions){limits, .is_for_report = true,
                         .hides_text = !(analysis->options->shown & PRIVATE_STRINGS)};
}

bool analysis_is_on_stack(const Analysis *analysis, const Module *module) {
  return g_hash_table_contains(analysis->modules_on_stack, module);
}

static void thread_clear(void *thread) {
  g_clear_pointer(&((LogicalThread *)thread)->list.frames, g_array_unref);
}

/* A worker's line one comes from another thread only through a profile or a runtime. */
static bool may_be_explained_elsewhere(const Analysis *analysis, const GPtrArray *stacks) {
  const Stack *stack = stacks->pdata[0];
  if (debug_info_tables(analysis->info, NULL)) return true;
  if (!thread_may_serve_another(stack)) return false;
  for (guint i = 0; i < stack->frames->len; i++)
    if (frameworks_have_module(analysis->frameworks, stack_frame(stack, i)->site->module))
      return true;
  for (const Language *const *language = analysis_languages(analysis); *language; language++) {
    void *state = (*language)->open(analysis->process, stacks);
    if (!state) continue;
    (*language)->close(state);
    return true;
  }
  return false;
}

static GArray *list_threads(Analysis *analysis, const GPtrArray *stacks) {
  GArray *threads = g_array_sized_new(FALSE, FALSE, sizeof(LogicalThread), stacks->len);
  g_array_set_clear_func(threads, thread_clear);
  FOR_EACH_POINTER (const Stack, stack, stacks) {
    LogicalThread thread = {stack->thread->tid, .list = native_frames(stack)};
    g_array_append_val(threads, thread);
    for (guint j = 0; j < stack->frames->len && analysis_wants_thread(analysis, thread.id); j++)
      if (!j || stack_frame(stack, j)->site->module != stack_frame(stack, j - 1)->site->module)
        g_hash_table_add(analysis->modules_on_stack, stack_frame(stack, j)->site->module);
  }
  Inspector *inspector = analysis->facts.inspector;
  inspector_use_threads(inspector, threads);
  for (const Language *const *language = analysis_languages(analysis); *language; language++) {
    Runtime runtime = {*language, .state = (*language)->open(analysis->process, stacks)};
    if (!runtime.state) continue;
    if ((*language)->objects) runtime.objects = (*language)->objects(runtime.state, inspector);
    if (runtime.objects) inspector_add_object_model(inspector, runtime.objects);
    g_ptr_array_add(analysis->runtimes, g_memdup2(&runtime, sizeof runtime));
    (*language)->add_frames(analysis->runtimes->pdata[analysis->runtimes->len - 1], threads);
  }
  return threads;
}

const Facts *analysis_facts(Analysis *analysis) {
  Facts *facts = &analysis->facts;
  if (facts->stacks) return facts;
  const AnalysisOptions *options = analysis->options;
  bool is_one =
      analysis->scope == ONE_THREAD || (analysis->scope == THREADS_FOR_CAUSE &&
                                        !cause_may_be_in_other_thread(analysis->process->core) &&
                                        !core_may_be_of_hang(facts->inspector, options->jobs));
  guint count = analysis->process->core->threads->len;
  facts->stacks = is_one ? stacks_walk(analysis->info, analysis->chosen, analysis->chosen + 1)
                         : stacks_walk(analysis->info, 0, count);
  if (analysis->may_sketch) sketches_choose(analysis, facts->stacks);
  g_autoptr(Detection) detection = detection_create(options->profiles, analysis->process);
  if (!is_one) detection_skip_unused(detection, facts->inspector, facts->stacks);
  ModuleWork work = {options->jobs, detection_examine, detection, analysis->is_brief};
  stacks_describe(facts->stacks, analysis->info, &work);
  analysis->frameworks = frameworks_create(facts->inspector, options->profiles, detection);
  if (is_one && analysis->scope == THREADS_FOR_CAUSE &&
      may_be_explained_elsewhere(analysis, facts->stacks)) {
    g_ptr_array_unref(facts->stacks);
    facts->stacks = stacks_describe(stacks_walk(analysis->info, 0, count), analysis->info,
                                    &(ModuleWork){.thread_count = options->jobs});
  }
  facts->classifier = (Classifier){frameworks_skip_frame, analysis->frameworks,
                                   find_linked_libc(analysis->process)};
  facts->declared_words = frameworks_last_words;
  facts->threads = list_threads(analysis, facts->stacks);
  facts->runtimes = analysis->runtimes;
  facts->wants_details = analysis->scope == ALL_THREADS;
  facts->jobs = options->jobs;
  warn_of_unread_runtimes(analysis);
  facts->shows_all_numbers = options->shown & PRIVATE_STRINGS;
  return facts;
}

const Cause *analysis_cause(Analysis *analysis) {
  if (analysis->cause) return analysis->cause;
  analysis->cause = cause_diagnose(analysis_facts(analysis));
  explain_by_profiles(analysis);
  return analysis->cause;
}

const Signature *analysis_signature(Analysis *analysis) {
  if (!analysis->signature.id)
    analysis->signature = signature_compute(analysis_facts(analysis), analysis_cause(analysis));
  return &analysis->signature;
}

const GPtrArray *analysis_sections(Analysis *analysis) {
  if (analysis->sections) return analysis->sections;
  const AnalysisOptions *options = analysis->options;
  const Facts *facts = analysis_facts(analysis);
  if (analysis->scope != ONE_THREAD || !analysis->chosen) analysis_cause(analysis);
  GPtrArray *sections = g_ptr_array_new_with_free_func((GDestroyNotify)report_section_destroy);
  g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
  SectionRequest request = {facts->stacks, analysis->sources,
                            analysis_format(analysis, LIMITS_FOR_LOCALS), options->no_fold,
                            options->locals};
  FOR_EACH_POINTER (const Runtime, runtime, analysis->runtimes)
    if (runtime->language->add_sections)
      runtime->language->add_sections(runtime->state, &request, sections);
  frameworks_run(analysis->frameworks, facts->stacks, &request.format, sections, problems);
  opencl_run(facts->inspector, &request, sections);
  for (guint i = 0; i < problems->len; i++)
    analysis_warn(analysis, WARNING_PROFILE_UNRESOLVED, "%s", (char *)problems->pdata[i]);
  for (guint i = 0; i < sections->len;) {
    const ReportSection *section = sections->pdata[i++];
    if (section->stack && !analysis_wants_thread(analysis, section->stack->thread->tid))
      g_ptr_array_remove_index(sections, --i);
    else if (section->absence == ABSENT_OVER_BUDGET)
      analysis_warn(analysis, WARNING_LIMIT_REACHED, "the section %s of %s is longer than is shown",
                    section->name, section->profile);
  }
  FOR_EACH_POINTER (ReportSection, section, sections)
    if (section->explains_frames) g_ptr_array_add(analysis->explaining_sections, section);
  return analysis->sections = sections;
}
