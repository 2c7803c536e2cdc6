/* libFuzzer targets. FUZZ_TARGET picks one; all but `report` look at the core named by FUZZ_CORE.
 */
#include "coreinspect/image/open_files.h"
#include "coreinspect/image/source.h"
#include "coreinspect/profile/profile.h"
#include "coreinspect/render/render.h"
#include "coreinspect/report/stored.h"
#include "debuginfo/machine.h"

typedef struct {
  void (*run)(Bytes input);
  SearchPaths search;
  Process *process;
  AnalysisOptions options;
  Analysis *analysis;
  unsigned uses;
} Fuzzer;

/* libFuzzer passes no context. */
static Fuzzer fuzzer;

static void render_both_ways(Renderer render, const json_t *tree) {
  g_autoptr(GString) out = g_string_new(NULL);
  render(out, tree, &(RenderOptions){.format = FORMAT_TEXT});
  render(out, tree, &(RenderOptions){FORMAT_MARKDOWN, .max_characters = 4000});
  g_assert_true(g_utf8_validate(out->str, (gssize)out->len, NULL) && !strchr(out->str, '\033'));
}

static void report_on(Analysis *analysis, const char *expression) {
  g_autoptr(Reporter) reporter = reporter_create(analysis, (ReportStyle){0});
  Focus focus;
  analysis_focus(analysis, 0, "0", &focus, NULL);
  g_auto(Notebook) notebook = notebook_create();
  g_auto(Answer) answer =
      expression ? analysis_evaluate(analysis, focus, &notebook, ANSWER_TEXT, expression)
                 : (Answer){0};
  g_autoptr(json_t) tree =
      expression ? reporter_values(reporter, focus, &answer, 1) : reporter_report(reporter);
  render_both_ways(expression ? render_values : render_report, tree);
}

static const uint8_t *fetch_input(void *input, uint64_t offset, uint64_t address G_GNUC_UNUSED,
                                  size_t size) {
  Bytes part = bytes_slice(*(const Bytes *)input, offset, size);
  g_assert_cmpuint(part.size, ==, size);
  return part.data;
}

static void fuzz_core(Bytes input) {
  Core *core = core_from_source("core", (CoreSource){fetch_input, NULL, &input, input.size}, NULL);
  g_autoptr(Analysis) analysis =
      core ? analysis_open(core, &fuzzer.search, &fuzzer.options, NULL) : NULL;
  if (analysis) report_on(analysis, NULL);
}

/* The input is a list of changes to a sound core: an offset, and a word that is added to the one
 * there. Its first offset is also how much is cut off, if it is odd. */
static void fuzz_heap(Bytes input) {
  g_autofree char *file = NULL;
  gsize size = 0;
  g_assert_true(g_file_get_contents(g_getenv("FUZZ_CORE"), &file, &size, NULL));
  Bytes changed = bytes_of(file, size);
  for (Cursor changes = cursor_over(input); changes.left;) {
    size_t at = cursor_uint(&changes, 2) % (size / 8) * 8;
    number_store(bytes_uint(changed, at, 8) + cursor_sleb(&changes), changed.platform,
                 (uint8_t *)file + at, 8);
  }
  if (bytes_uint(input, 0, 2) % 2) changed.size -= bytes_uint(input, 0, 2) * 8 % size;
  Core *core =
      core_from_source("core", (CoreSource){fetch_input, NULL, &changed, changed.size}, NULL);
  g_autoptr(Analysis) analysis =
      core ? analysis_open(core, &fuzzer.search, &fuzzer.options, NULL) : NULL;
  if (!analysis) return;
  Heap *heap = analysis_heap(analysis);
  const Thread *thread = &g_array_index(core->threads, Thread, 0);
  HeapQuestion question = {.wants_leaks = true, .has_address = true};
  for (size_t at = 0; at < 4096; at += 8) {
    uint64_t word = process_word_or_zero(inspector_process(analysis_inspector(analysis)),
                                         thread->cpu.registers.value[core->arch->sp] + at);
    if (heap_glance(heap, word, &(Neighbourhood){0})) question.address = word;
  }
  g_autoptr(Reporter) reporter = reporter_create(analysis, (ReportStyle){0});
  g_autoptr(json_t) tree = reporter_heap(reporter, question, &(bool){0});
  render_both_ways(render_heap, tree);
  g_autoptr(GArray) types = heap_census(heap);
  uint64_t counted = 0;
  FOR_EACH_ELEMENT (const HeapType, type, types) counted += type->amount.bytes;
  g_assert_cmpuint(counted, ==, heap_totals(heap).used.bytes);
}

/* Reading the DWARF afresh would be nearly all of a run, but what is built from it adds up. */
static Analysis *shared_analysis(void) {
  enum { USES = 1000 };
  if (fuzzer.uses++ % USES) return fuzzer.analysis;
  g_clear_pointer(&fuzzer.analysis, analysis_close);
  return fuzzer.analysis =
             analysis_open(core_share(fuzzer.process->core), &fuzzer.search, &fuzzer.options, NULL);
}

static void fuzz_machine(Bytes input) {
  g_autoptr(GArray) ops = g_array_new(FALSE, FALSE, sizeof(Dwarf_Op));
  for (Cursor cursor = cursor_over(input); cursor.left;) {
    Dwarf_Op op = {.offset = 3 * (uint64_t)ops->len, .atom = cursor_uint(&cursor, 1)};
    op.number = cursor_sleb(&cursor);
    op.number2 = cursor_sleb(&cursor);
    g_array_append_val(ops, op);
  }
  const Thread *thread = &g_array_index(fuzzer.process->core->threads, Thread, 0);
  ModuleDebug debug = {.module = fuzzer.process->executable};
  Expression expression = {&debug, (const Dwarf_Op *)(void *)ops->data, .count = ops->len};
  FrameContext context = {fuzzer.process, &thread->cpu.registers,
                          .vector_registers = thread->vector_registers, .cfa = 1};
  Location location;
  expression_locate(&expression, &context, &location);
  g_assert_true(location.count >= 1 && location.count <= LOCATION_MAX_PIECES);
}

static void fuzz_expression(Bytes input) {
  g_autofree char *text = g_strndup((const char *)input.data, input.size);
  report_on(shared_analysis(), text ? text : "");
}

static void fuzz_profile(Bytes input) {
  g_autoptr(Profile) profile = profile_parse("fuzz", (const char *)input.data, input.size, NULL);
  if (!profile) return;
  g_autoptr(GPtrArray) profiles = g_ptr_array_new();
  g_ptr_array_add(profiles, profile);
  AnalysisOptions options = fuzzer.options;
  options.profiles = profiles;
  g_autoptr(Analysis) analysis =
      analysis_open(core_share(fuzzer.process->core), &fuzzer.search, &options, NULL);
  report_on(analysis, NULL);
  g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
  profile_check(profile, analysis_inspector(analysis), messages);
}

static void fuzz_report(Bytes input) {
  g_autoptr(json_t) report = json_loadb((const char *)input.data, input.size, 0, NULL);
  if (!json_is_object(report)) return;
  render_both_ways(render_report, report);
  g_autoptr(Tally) tally = tally_create();
  g_autoptr(json_t) digest = tally_digest(report, "path");
  tally_add(tally, digest);
  g_autoptr(json_t) groups = tally_report(tally);
  render_both_ways(render_batch, groups);
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED) {
  static const struct {
    const char *name;
    void (*run)(Bytes input);
  } targets[] = {{"core", fuzz_core},       {"heap", fuzz_heap},
                 {"machine", fuzz_machine}, {"expression", fuzz_expression},
                 {"profile", fuzz_profile}, {"report", fuzz_report}};
  for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
    if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0) fuzzer.run = targets[i].run;
  g_assert_nonnull(fuzzer.run);
  fuzzer.options = (AnalysisOptions){g_ptr_array_new(), .shown = PRIVATE_ALL, .jobs = 1};
  fuzzer.search.open_files = open_files_create();
  g_autoptr(GError) error = NULL;
  fuzzer.process = process_open(g_getenv("FUZZ_CORE"), &fuzzer.search, &error);
  g_assert_no_error(error);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzzer.run(bytes_of(data, size));
  return 0;
}
