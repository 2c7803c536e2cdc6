#include "trials.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "parallel.h"
#include "run_program.h"

enum { ALL_PASSES = -1 };

static unsigned source_count(const Trials *trials) {
  return trials->options->command->sources->len;
}

static void object_clear(Object *object) {
  g_free(object->path);
  g_free(object->digest);
}

/* All slots have paths of one length, because the program's path moves its stack. */
static char *slot_path(const Trials *trials, unsigned slot, const char *suffix) {
  return g_strdup_printf("%s/%04u/%s%s", trials->work, slot, trials->options->name, suffix);
}

static bool make_folder(const char *path, GError **error) {
  return g_mkdir_with_parents(path, 0777) == 0 ||
         fail(error, "cannot make the folder %s: %s", path, g_strerror(errno));
}

/* Runs the compiler, and sets `*digest` to that of the file it made, or to NULL. */
static bool make_file(char **words, const char *path, char **digest, char **output,
                      GError **error) {
  g_autofree char *folder = g_path_get_dirname(path);
  bool succeeded = false;
  *digest = NULL;
  unlink(path);
  if (!make_folder(folder, error) || !run_tool(words, &succeeded, output, error)) return false;
  g_autoptr(GMappedFile) file = succeeded ? g_mapped_file_new(path, FALSE, NULL) : NULL;
  if (file)
    *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256,
                                          (const guchar *)g_mapped_file_get_contents(file),
                                          g_mapped_file_get_length(file));
  return true;
}

static bool compile(const Trials *trials, unsigned source, int limit, Object *object, char **output,
                    GError **error) {
  g_auto(GStrv) words =
      compile_command_for_source(trials->options->command, source, limit, object->path);
  return make_file(words, object->path, &object->digest, output, error);
}

/* The objects of one limit. */
typedef struct {
  Object own; /* of the one source that the limit cuts through */
  const char **paths;
  char *id;        /* equal for equal objects */
  bool has_failed; /* then `id` says why */
  char *program, *core;
} Build;

static void build_clear(Build *build) {
  object_clear(&build->own);
  g_free(build->paths);
  g_free(build->id);
  g_free(build->program);
  g_free(build->core);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

static bool build_objects(const Trials *trials, unsigned limit, unsigned slot, Build *build,
                          GError **error) {
  const Pass *next =
      limit < trials->passes->len ? &g_array_index(trials->passes, Pass, limit) : NULL;
  *build = (Build){.own.path = slot_path(trials, slot, ".o"),
                   .paths = g_new(const char *, source_count(trials)),
                   .program = slot_path(trials, slot, ""),
                   .core = slot_path(trials, slot, ".core")};
  g_autofree char *output = NULL;
  if (next && next->number > 1 &&
      !compile(trials, next->file, (int)next->number - 1, &build->own, &output, error))
    return false;
  g_autoptr(GString) digests = g_string_new(NULL);
  for (unsigned i = 0; i < source_count(trials); i++) {
    const Object *object = !next || i < next->file               ? &trials->optimized[i]
                           : i == next->file && next->number > 1 ? &build->own
                                                                 : &trials->unoptimized[i];
    build->has_failed = !object->digest;
    if (build->has_failed) return (build->id = explain_compiler_failure(output ? output : ""));
    build->paths[i] = object->path;
    g_string_append(digests, object->digest);
  }
  return (build->id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, digests->str, -1));
}

static bool link_program(const Trials *trials, const Build *build, char **digest, char **output,
                         GError **error) {
  if (build->has_failed) return true;
  g_auto(GStrv) words =
      compile_command_for_link(trials->options->command, build->paths, build->program);
  return make_file(words, build->program, digest, output, error);
}

static bool run_build(const Trials *trials, const Build *build, Outcome *outcome, GError **error) {
  const BisectOptions *options = trials->options;
  g_autoptr(GPtrArray) words = g_ptr_array_new();
  g_ptr_array_add(words, build->program);
  for (char *const *word = options->arguments; *word; word++) g_ptr_array_add(words, *word);
  g_ptr_array_add(words, NULL);
  unlink(build->core);
  if (!run_program((char **)words->pdata, options->seconds, build->core, outcome, error))
    return false;
  if (outcome->ending != RUN_CRASHED) return true;
  outcome->findings = options->inspect(options->data, build->program, build->core, error);
  return outcome->findings;
}

bool trials_try(Trials *trials, unsigned limit, unsigned slot, GError **error) {
  if (journal_outcome(trials->journal, limit)) return true;
  g_auto(Build) build = {0};
  bool is_new = false;
  if (!build_objects(trials, limit, slot, &build, error) ||
      !journal_add_build(trials->journal, limit, build.id, &is_new, error))
    return false;
  if (!is_new) return true;
  g_autofree char *digest = NULL;
  g_autofree char *output = NULL;
  g_auto(Outcome) outcome = {.ending = RUN_NOT_BUILT};
  if (!link_program(trials, &build, &digest, &output, error)) return false;
  if (!digest)
    outcome.findings =
        json_pack("{ss}", "summary", build.has_failed ? build.id : "the linker fails");
  return (!digest || run_build(trials, &build, &outcome, error)) &&
         journal_add_outcome(trials->journal, build.id, &outcome, error);
}

static bool complain_of_chance(const Trials *trials, unsigned limit, const Outcome *first,
                               const Outcome *second, GError **error) {
  g_autofree char *one = outcome_describe(first);
  g_autofree char *other = outcome_describe(second);
  return fail(error,
              "the program %s, so no pass can be blamed: at limit %u of %u, one run %s, and "
              "another %s",
              first->ending == second->ending ? "does not always crash in the same way"
              : first->ending == RUN_CRASHED || second->ending == RUN_CRASHED
                  ? "crashes only sometimes"
                  : "does not always end in the same way",
              limit, trials->passes->len, one, other);
}

static bool keep(const Trials *trials, const char *path, const char *suffix, const char *extension,
                 GError **error) {
  const BisectOptions *options = trials->options;
  g_autofree char *target =
      g_strconcat(options->directory, "/", options->name, suffix, extension, NULL);
  unlink(target);
  return rename(path, target) == 0 || errno == ENOENT ||
         fail(error, "cannot write to %s: %s", target, g_strerror(errno));
}

bool trials_confirm(Trials *trials, unsigned limit, const char *suffix, GError **error) {
  g_auto(Build) build = {0};
  g_autofree char *digest = NULL;
  g_autofree char *output = NULL;
  bool is_new = false;
  if (!build_objects(trials, limit, 0, &build, error) ||
      !link_program(trials, &build, &digest, &output, error))
    return false;
  if (!digest) return fail(error, "the build failed at limit %u", limit);
  if (!journal_add_build(trials->journal, limit, build.id, &is_new, error)) return false;
  for (unsigned run = 0; run < trials->options->runs; run++) {
    g_auto(Outcome) outcome = {0};
    if (!run_build(trials, &build, &outcome, error)) return false;
    const Outcome *known = journal_outcome(trials->journal, limit);
    if (known && !outcomes_are_alike(known, &outcome))
      return complain_of_chance(trials, limit, known, &outcome, error);
    if (!known && !journal_add_outcome(trials->journal, build.id, &outcome, error)) return false;
    /* To repeat it would only cost the whole time limit again. */
    if (outcome.ending == RUN_TIMED_OUT) break;
  }
  return !suffix || (keep(trials, build.program, suffix, "", error) &&
                     keep(trials, build.core, suffix, ".core", error));
}

static bool check_compiler(Trials *trials, GError **error) {
  char *name = trials->options->command->words[0];
  g_autofree char *path = g_find_program_in_path(name);
  if (!path) return fail(error, "there is no compiler %s", name);
  bool succeeded = false;
  if (!run_tool((char *[]){name, "--version", NULL}, &succeeded, &trials->compiler, error))
    return false;
  trials->compiler[strcspn(trials->compiler, "\n")] = 0;
  return (succeeded && strstr(trials->compiler, "clang")) ||
         fail(error,
              "%s is not clang, and only clang can stop after a chosen pass; its --version "
              "says \"%s\"",
              name, trials->compiler);
}

static bool claim_folder(Trials *trials, GError **error) {
  const BisectOptions *options = trials->options;
  g_autofree char *directory = g_canonicalize_filename(options->directory, NULL);
  g_autofree char *work = g_strdup_printf("%s/.%s.bisecting", directory, options->name);
  if (!make_folder(directory, error) || !make_folder(work, error)) return false;
  trials->lock = open(work, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(trials->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return fail(error, "another bisection of %s is already running in %s", options->name,
                options->directory);
  trials->work = g_steal_pointer(&work);
  return true;
}

static bool complain_of_build(const Trials *trials, const char *what, const char *output,
                              GError **error) {
  g_autoptr(GString) diagnostics = g_string_new(NULL);
  passes_parse(NULL, 0, output, diagnostics);
  trials->options->show_diagnostics(trials->options->data, diagnostics->str);
  return fail(error, "the build failed: %s", what);
}

typedef struct {
  Trials *trials;
  char **outputs; /* of each source: with all passes, then with none */
} Ends;

static bool compile_end(void *data, unsigned index, unsigned slot G_GNUC_UNUSED, GError **error) {
  const Ends *ends = data;
  Trials *trials = ends->trials;
  Object *object = &(index % 2 ? trials->unoptimized : trials->optimized)[index / 2];
  object->path = g_strdup_printf("%s/%u.o", trials->work, index);
  return compile(trials, index / 2, index % 2 ? 0 : ALL_PASSES, object, &ends->outputs[index],
                 error);
}

static bool compile_ends(Trials *trials, GError **error) {
  unsigned count = 2 * source_count(trials);
  g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_set_size(outputs, (int)count);
  Ends ends = {trials, (char **)outputs->pdata};
  if (!parallel_for(count, trials->options->jobs, compile_end, &ends, error)) return false;
  for (unsigned i = 0; i < count; i++) {
    g_autofree char *what = g_strdup_printf("%s does not compile%s",
                                            (char *)trials->options->command->sources->pdata[i / 2],
                                            i % 2 ? " at limit 0" : "");
    if (!(i % 2 ? trials->unoptimized : trials->optimized)[i / 2].digest)
      return complain_of_build(trials, what, ends.outputs[i], error);
    if (i % 2 == 0) passes_parse(trials->passes, i / 2, ends.outputs[i], NULL);
  }
  return trials->passes->len ||
         fail(error, "the compiler ran no pass that can be turned off; give it -O1 or above");
}

static void add_words(GChecksum *sum, char *const *words) {
  for (; *words; words++)
    g_checksum_update(sum, (const guchar *)*words, (gssize)strlen(*words) + 1);
  g_checksum_update(sum, (const guchar *)"\n", 1);
}

/* A journal is resumed only if these digests match; they change with any source or header. */
static bool open_journal(Trials *trials, GError **error) {
  const BisectOptions *options = trials->options;
  g_auto(Build) build = {0};
  g_autofree char *digest = NULL;
  g_autofree char *output = NULL;
  if (!build_objects(trials, trials->passes->len, 0, &build, error) ||
      !link_program(trials, &build, &digest, &output, error))
    return false;
  if (!digest) return complain_of_build(trials, "the program does not link", output, error);
  g_autoptr(GChecksum) identity = g_checksum_new(G_CHECKSUM_SHA256);
  g_autofree char *settings = g_strdup_printf("%g %s", options->seconds, options->inspection_id);
  add_words(identity, options->command->words);
  add_words(identity, options->arguments);
  add_words(identity, (char *[]){trials->compiler, digest, settings, NULL});
  for (unsigned i = 0; i < source_count(trials); i++)
    add_words(identity, (char *[]){trials->unoptimized[i].digest, NULL});
  g_autofree char *path = options->sweeps ? g_build_filename(trials->work, "journal", NULL) : NULL;
  trials->journal = journal_open(path, g_checksum_get_string(identity), error);
  return trials->journal;
}

Trials *trials_open(const BisectOptions *options, GError **error) {
  unsigned count = options->command->sources->len;
  Trials *trials = g_new(Trials, 1);
  *trials = (Trials){options, .lock = -1, .passes = passes_create(),
                     .unoptimized = g_new0(Object, count), .optimized = g_new0(Object, count)};
  if (check_compiler(trials, error) && claim_folder(trials, error) && compile_ends(trials, error) &&
      open_journal(trials, error))
    return trials;
  trials_close(trials, false);
  return NULL;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
  return remove(path);
}

void trials_close(Trials *trials, bool keeps_work) {
  enum { OPEN_FOLDERS = 4 };
  g_clear_pointer(&trials->journal, journal_close);
  if (trials->work && !keeps_work)
    nftw(trials->work, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
  if (trials->lock >= 0) close(trials->lock);
  for (unsigned i = 0; i < source_count(trials); i++) {
    object_clear(&trials->unoptimized[i]);
    object_clear(&trials->optimized[i]);
  }
  g_free(trials->unoptimized);
  g_free(trials->optimized);
  g_array_unref(trials->passes);
  g_free(trials->compiler);
  g_free(trials->work);
  g_free(trials);
}
