/* toy_language CORE text|json: the report, with one more language in the table. Its interpreter is
 * testdata/stacks/toy.c, whose tasks each have a list of calls and no thread of the system. */
#include <stdio.h>

#include "coreinspect/render/render.h"
#include "coreinspect/report/report.h"

enum { MOST_CALLS = 1000, MOST_LINES = 16 };

typedef struct {
  const Process *process;
  uint64_t tasks;
  SourceFrame lines[MOST_LINES]; /* the script has one function on each */
} Toy;

static void *open_toy(const Process *process, const GPtrArray *stacks G_GNUC_UNUSED) {
  static const char *const functions[] = {"start", "serve", "walk", "load"};
  Symbol symbol;
  if (!module_find_symbol(process->executable, "toy_tasks", &symbol)) return NULL;
  Toy *toy = g_memdup2(&(Toy){process, symbol.address, {{0}}}, sizeof(Toy));
  for (unsigned i = 0; i < G_N_ELEMENTS(functions); i++)
    toy->lines[i + 1] = (SourceFrame){functions[i], i == 3 ? "lib.toy" : "app.toy", .line = i + 1};
  return toy;
}

static const Frame *find_runner(const Stack *stack) {
  for (guint i = 0; i < stack->frames->len; i++)
    if (g_strcmp0(site_outermost(stack_frame(stack, i)->site)->function, "evaluate") == 0)
      return stack_frame(stack, i);
  return NULL;
}

/* A task is a string with the line of each call, innermost first. The first is running. */
static void add_frames(const Runtime *runtime, GArray *threads) {
  const Toy *toy = runtime->state;
  for (int32_t id = 0;; id++) {
    g_autoptr(GString) calls = g_string_new(NULL);
    if (process_read_string(toy->process, toy->tasks + id * MOST_CALLS, MOST_CALLS, calls) ||
        !calls->len)
      return;
    if (id) g_array_append_val(threads, ((LogicalThread){id, .kind = "task"}));
    LogicalThread *thread = &g_array_index(threads, LogicalThread, id ? threads->len - 1 : 0);
    const Stack *stack = thread->list.stack;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(LogicalFrame));
    for (const char *line = calls->str; *line; line++) {
      Position position = {stack, stack ? find_runner(stack) : NULL,
                           &toy->lines[*line % MOST_LINES]};
      g_array_append_val(frames, ((LogicalFrame){position, .runtime = runtime}));
    }
    thread_weave(thread, frames, NULL);
  }
}

static CodeOwner owner_of(const SourceFrame *source) {
  return strcmp(source->file, "lib.toy") == 0 ? CODE_LIBRARY : CODE_USER;
}

int main(int argc, char **argv) {
  static const Language toy = {"toy", open_toy, g_free, add_frames, .owner = owner_of};
  g_assert_cmpint(argc, ==, 3);
  g_autoptr(GPtrArray) profiles = g_ptr_array_new();
  const SearchPaths search = {0};
  const AnalysisOptions options = {profiles, (const Language *[]){&toy, NULL}, .jobs = 1};
  g_autoptr(Analysis) analysis =
      analysis_open(core_open(argv[1], NULL, NULL), &search, &options, NULL);
  g_autoptr(Reporter) reporter = reporter_create(analysis, (ReportStyle){0});
  g_autoptr(json_t) report = reporter_report(reporter);
  g_autoptr(GString) out = g_string_new(NULL);
  render_report(
      out, report,
      &(RenderOptions){.format = strcmp(argv[2], "json") == 0 ? FORMAT_JSON : FORMAT_TEXT});
  Focus focus;
  g_assert_true(analysis_focus(analysis, 2, NULL, &focus, NULL));
  g_autofree char *label = frame_list_label(focus.thread->list, focus.index);
  fprintf(stderr, "task 2 starts in %s\n", label);
  return fputs(out->str, stdout) < 0;
}
