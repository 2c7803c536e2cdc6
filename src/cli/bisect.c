#include <stdio.h>
#include <sys/stat.h>

#include "commands.h"
#include "config.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "coreinspect/render/score.h"
#include "coreinspect/report/bisection.h"
#include "coreinspect/score/annotations.h"
#include "output.h"
#include "progress.h"
#include "session.h"
#include "sweep_files.h"

enum { DEFAULT_SECONDS = 10, MAX_SECONDS = 24 * 60 * 60, DEFAULT_RUNS = 5, MAX_RUNS = 1000 };

typedef struct {
  const Options *options;
  const char *name;
  const GPtrArray *annotations;
  Progress progress;
} Job;

/* Only the program's own frames in the crashed thread count: no pass changes the libraries, and
 * where the other threads are is chance. */
static json_t *inspect(void *data, const char *program, const char *core, GError **error) {
  const Job *job = data;
  Options options = *job->options;
  options.core_path = core;
  options.search.executable = program;
  options.analysis.jobs = 1;
  g_auto(Session) session = {0};
  if (!session_open(&session, &options, error)) return NULL;
  ScoreRequest request = {(const char *[]){job->name, NULL}, job->annotations,
                          .is_of_one_thread = true};
  return reporter_findings(session.reporter, &request);
}

static void show_progress(void *data, unsigned done, unsigned resumed, unsigned total) {
  Job *job = data;
  if (!job->options->score.quiet) progress_show(&job->progress, done, resumed, total);
}

static void show_diagnostics(void *data G_GNUC_UNUSED, const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (char **line = lines; *line && **line; line++) {
    g_autofree char *safe = text_escape(*line);
    fprintf(stderr, "%s\n", safe);
  }
}

static bool read_goal(const ScoreOptions *own, BisectOptions *bisect, GError **error) {
  bisect->sweeps = own->sweep;
  bisect->goal = own->sweep ? FIND_NOTHING : FIND_CRASH;
  if (g_strcmp0(own->find, "crash") == 0)
    bisect->goal = FIND_CRASH;
  else if (g_strcmp0(own->find, "score") == 0)
    bisect->goal = FIND_SCORE;
  else if (own->find)
    return fail_usage(error, "--find does not know \"%s\"; choose from crash, score", own->find);
  if (own->threshold && bisect->goal != FIND_SCORE)
    return fail_usage(error, "--below goes with --find score");
  if (own->any_signature && bisect->goal != FIND_CRASH)
    return fail_usage(error, "--any-signature goes with --find crash");
  bisect->any_signature = own->any_signature;
  bisect->threshold = -1;
  return score_option_parse("--below", own->threshold, &bisect->threshold, error);
}

static bool read_limits(const ScoreOptions *own, BisectOptions *bisect, GError **error) {
  char *end = "";
  bisect->seconds = own->seconds ? g_ascii_strtod(own->seconds, &end) : DEFAULT_SECONDS;
  if (*end || !(bisect->seconds > 0 && bisect->seconds <= MAX_SECONDS))
    return fail_usage(error, "--timeout takes seconds, above 0 and up to %d", MAX_SECONDS);
  guint64 runs = DEFAULT_RUNS;
  if (own->runs && !g_ascii_string_to_unsigned(own->runs, 10, 1, MAX_RUNS, &runs, NULL))
    return fail_usage(error, "--runs takes a number from 1 to %d", MAX_RUNS);
  bisect->runs = runs;
  return true;
}

/* The operands are the compiler's command and, after another "--", the program's arguments. */
static CompileCommand *read_operands(const Options *options, BisectOptions *bisect,
                                     GError **error) {
  guint count = 0;
  char **words = options->operands;
  while (words && words[count] && strcmp(words[count], "--") != 0) count++;
  if (!count || !options->score.directory || !*options->score.directory) {
    (void)fail_usage(error,
                     "name a folder and a command, as in: bisect -o DIR -- clang -O2 -g a.c");
    return NULL;
  }
  bisect->arguments = words + count + (words[count] != NULL);
  g_autofree char **command = g_memdup2(words, (count + 1) * sizeof *words);
  command[count] = NULL;
  return compile_command_parse(command, error);
}

static char *choose_name(const ScoreOptions *own, const CompileCommand *command, GError **error) {
  const char *source = path_basename(command->sources->pdata[0]);
  const char *dot = strrchr(source, '.');
  g_autofree char *name = own->name             ? g_strdup(own->name)
                          : dot && dot > source ? g_strndup(source, dot - source)
                                                : g_strdup(source);
  /* Its tables would take the place of the overall ones. */
  bool is_taken = strcmp(name, "overall") == 0;
  if (*name && *name != '.' && !strchr(name, '/') && !is_taken) return g_steal_pointer(&name);
  (void)fail_usage(error, "the files cannot be named \"%s\"; give another --name", name);
  return NULL;
}

/* A sweep resumes only if the cores would be judged as before. */
static char *identify_inspection(const Options *options) {
  GString *id = g_string_new(NULL);
  g_string_printf(id, "%s %u", PACKAGE_VERSION, options->analysis.shown);
  for (char **path = options->score.expect; path && *path; path++) {
    g_autofree char *text = NULL;
    g_file_get_contents(*path, &text, NULL, NULL);
    g_string_append_printf(id, " %s %s", *path, text ? text : "");
  }
  return g_string_free(id, FALSE);
}

static ExitStatus deliver(const Options *options, const Bisection *bisection, GError **error) {
  g_autoptr(json_t) tree = report_bisection(bisection, options->analysis.shown);
  g_autoptr(GString) text = g_string_new(NULL);
  render_bisection(text, tree, &options->render);
  if ((options->score.sweep &&
       !sweep_files_write(options, bisection->options->name, tree, error)) ||
      !output_write(options, NULL, text, error))
    return EXIT_NO_RESULT;
  return json_array_size(json_object_get(tree, "warnings")) ? EXIT_INCOMPLETE : EXIT_COMPLETE;
}

ExitStatus command_bisect(const Options *options, GError **error) {
  const ScoreOptions *own = &options->score;
  Job job = {.options = options};
  BisectOptions bisect = {.directory = own->directory,
                          .jobs = options->analysis.jobs,
                          .data = &job,
                          .inspect = inspect,
                          .progress = show_progress,
                          .show_diagnostics = show_diagnostics};
  if (!read_goal(own, &bisect, error) || !read_limits(own, &bisect, error)) return EXIT_USAGE;
  g_autoptr(CompileCommand) command = read_operands(options, &bisect, error);
  g_autofree char *name = command ? choose_name(own, command, error) : NULL;
  g_autoptr(GPtrArray) annotations =
      name && own->expect ? annotations_load(own->expect, error) : NULL;
  if (*error) return EXIT_NO_RESULT;
  /* The journal holds what the reports do. */
  if (options->show) umask(S_IRWXG | S_IRWXO);
  g_autofree char *inspection_id = identify_inspection(options);
  job.annotations = annotations;
  job.name = bisect.name = name;
  bisect.command = command;
  bisect.inspection_id = inspection_id;
  g_autoptr(Bisection) bisection = bisect_run(&bisect, error);
  progress_end(&job.progress);
  return bisection ? deliver(options, bisection, error) : EXIT_NO_RESULT;
}
