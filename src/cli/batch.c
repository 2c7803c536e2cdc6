/* Groups many cores and stored reports. Workers are processes, so a bad file stops no other. */
#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "child.h"
#include "commands.h"
#include "coreinspect/base/error.h"
#include "coreinspect/image/open_files.h"
#include "coreinspect/profile/profile.h"
#include "coreinspect/report/stored.h"
#include "coreinspect/store/store.h"
#include "output.h"
#include "session.h"

/* An answer is a digest, or one of these before a reason. */
enum { UNREADABLE = '!', SET_APART = '?' };

typedef struct {
  Child child;
  bool is_busy;
  char *path; /* that it has yet to answer for, or NULL */
} Worker;

typedef struct {
  const Options *options;
  Worker *workers;
  Tally *tally;
  unsigned long done;
  bool has_set_apart; /* a core that is too cut to sign is a result, though it is in no group */
  int64_t progress_shown_at, watched_at;
} Batch;

static bool looks_like_json(const char *path) {
  char start[64] = "";
  FILE *file = fopen(path, "rbe");
  if (!file) return false;
  start[fread(start, 1, sizeof start - 1, file)] = '\0';
  fclose(file);
  return start[strspn(start, " \t\r\n\xef\xbb\xbf")] == '{';
}

static json_t *read_crash(Session *session, const Options *options, GError **error) {
  g_autoptr(json_t) report = NULL;
  if (looks_like_json(options->core_path)) {
    report = stored_report_load(options->core_path, error);
    if (report) stored_report_withhold(report, options->analysis.shown);
  } else if (session_open(session, options, error)) {
    const Core *core = inspector_process(analysis_inspector(session->analysis))->core;
    analysis_limit_threads(session->analysis, THREADS_FOR_CAUSE);
    /* The stack tells whether the signature of a cut core can be trusted. */
    report =
        (core->size < core->expected_size ? reporter_report : reporter_cause)(session->reporter);
  }
  return g_steal_pointer(&report);
}

/* With a cache, an empty message follows the answer once that is filled. */
static void answer_for(int socket, Options options, const char *path) {
  g_autoptr(GError) error = NULL;
  g_auto(Session) session = {0};
  options.core_path = path;
  g_autoptr(json_t) report = read_crash(&session, &options, &error);
  const char *objection = tally_objection(report);
  g_autoptr(json_t) digest = report && !objection ? tally_digest(report, path) : NULL;
  g_autofree char *answer = digest ? json_dumps(digest, JSON_COMPACT)
                            : objection
                                ? g_strdup_printf("%c%s", SET_APART, objection)
                                : g_strdup_printf("%c%s", UNREADABLE, error ? error->message : "");
  message_send(socket, answer, strlen(answer));
  session_fill_cache(&session);
  if (options.search.cache) message_send(socket, "", 0);
}

static int serve(int socket, void *data) {
  Options options = *((Batch *)data)->options;
  options.analysis.jobs = 1;
  options.style.only_what_is_displayed = false;
  options.search.open_files = open_files_create();
  for (GString *path; (path = message_receive(socket)); g_string_free(path, TRUE)) {
    answer_for(socket, options, path->str);
    open_files_age(options.search.open_files);
  }
  open_files_destroy(options.search.open_files);
  return EXIT_SUCCESS;
}

static void show_progress(Batch *batch, bool is_last) {
  enum { INTERVAL = G_USEC_PER_SEC / 10 };
  int64_t now = g_get_monotonic_time();
  if (!isatty(STDERR_FILENO) || (!is_last && now - batch->progress_shown_at < INTERVAL)) return;
  batch->progress_shown_at = now;
  fprintf(stderr, is_last ? "\r\033[K" : "\r%lu files read\033[K", batch->done);
}

static void collect(Batch *batch, Worker *worker) {
  g_autofree char *path = g_steal_pointer(&worker->path);
  g_autoptr(GString) answer = child_receive(&worker->child);
  g_autofree char *fate = answer ? NULL : child_stop(&worker->child);
  worker->is_busy = path && answer && batch->options->search.cache;
  worker->child.deadline = child_limits(batch->options).deadline;
  if (!path && fate) fprintf(stderr, "coreinspect: filling the cache %s\n", fate);
  if (!path) return;
  g_autoptr(json_t) digest = answer ? json_loadb(answer->str, answer->len, 0, NULL) : NULL;
  g_autofree char *reason =
      answer ? g_strdup(answer->str + 1) : g_strconcat("the analysis ", fate, NULL);
  if (digest)
    tally_add(batch->tally, digest);
  else
    tally_add_failure(batch->tally, path, reason);
  batch->has_set_apart |= answer && *answer->str == SET_APART;
  batch->done++;
  show_progress(batch, false);
}

/* Waits until some worker has answered or overrun. Returns it, or NULL if none is at work. */
static Worker *await_any(Batch *batch) {
  unsigned count = batch->options->analysis.jobs;
  g_autofree struct pollfd *sockets = g_new(struct pollfd, count);
  bool is_any_at_work = false;
  for (unsigned i = 0; i < count; i++) {
    sockets[i] = (struct pollfd){
        .fd = batch->workers[i].is_busy ? batch->workers[i].child.socket : -1, .events = POLLIN};
    is_any_at_work |= sockets[i].fd >= 0;
  }
  while (is_any_at_work) {
    poll(sockets, count, CHILD_WATCH_INTERVAL);
    int64_t now = g_get_monotonic_time();
    bool is_due = now - batch->watched_at >= CHILD_WATCH_INTERVAL * 1000;
    if (is_due) batch->watched_at = now;
    for (unsigned i = 0; i < count && is_due; i++)
      if (sockets[i].fd >= 0 && !sockets[i].revents) child_has_overrun(&batch->workers[i].child);
    for (unsigned turn = 0; turn < count; turn++) {
      unsigned i = (batch->done + turn) % count;
      if (sockets[i].fd < 0 || (!sockets[i].revents && !batch->workers[i].child.limit_reached))
        continue;
      collect(batch, &batch->workers[i]);
      return &batch->workers[i];
    }
  }
  return NULL;
}

static bool hand_out(Batch *batch, const char *path, GError **error) {
  Worker *worker = batch->workers;
  Worker *end = worker + batch->options->analysis.jobs;
  while (worker < end && worker->is_busy) worker++;
  while (worker == end || worker->is_busy) worker = await_any(batch);
  if (!worker->child.pid) worker->child = child_limits(batch->options);
  if (!worker->child.pid && !child_start(&worker->child, serve, batch, error)) return false;
  worker->path = g_strdup(path);
  worker->is_busy = true;
  worker->child.deadline = child_limits(batch->options).deadline;
  message_send(worker->child.socket, path, strlen(path));
  return true;
}

/* One entry at a time, since a folder may hold millions. Links to folders are skipped. */
static bool walk(Batch *batch, const char *path, bool is_named, GError **error) {
  if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return (!is_named && (store_file_is_spare(path) || file_is_binary(path))) ||
           hand_out(batch, path, error);
  if (!is_named && g_file_test(path, G_FILE_TEST_IS_SYMLINK)) return true;
  DIR *folder = opendir(path);
  if (!folder) {
    tally_add_failure(batch->tally, path,
                      errno == ENOTDIR ? "it is not a regular file" : g_strerror(errno));
    return true;
  }
  bool may_go_on = true;
  for (const struct dirent *entry; may_go_on && (entry = readdir(folder));) {
    g_autofree char *inner = g_build_filename(path, entry->d_name, NULL);
    may_go_on = entry->d_name[0] == '.' || walk(batch, inner, false, error);
  }
  closedir(folder);
  return may_go_on;
}

ExitStatus command_batch(const Options *options, GError **error) {
  if (!options->operands) return fail_usage(error, "name cores, stored reports or folders of them");
  g_autoptr(GPtrArray) profiles = profiles_load(options->profiles, error);
  if (!profiles) return EXIT_NO_RESULT;
  g_autofree Worker *workers = g_new0(Worker, options->analysis.jobs);
  g_autoptr(Tally) tally = tally_create();
  Batch batch = {options, workers, .tally = tally};
  for (char **path = options->operands; *path && walk(&batch, *path, true, error); path++) continue;
  while (await_any(&batch)) continue;
  for (unsigned i = 0; i < options->analysis.jobs; i++)
    if (workers[i].child.pid) g_free(child_stop(&workers[i].child));
  show_progress(&batch, true);

  g_autoptr(json_t) result = tally_report(tally);
  tally_report_withhold(result, options->analysis.shown);
  const json_t *failure = json_array_get(json_object_get(result, "failures"), 0);
  if (!*error && !json_array_size(json_object_get(result, "groups")) && !batch.has_set_apart)
    (void)fail(error, "there is no core or report to group%s%s%s%s", failure ? "; " : "",
               failure ? json_string_value(json_object_get(failure, "path")) : "",
               failure ? ": " : "",
               failure ? json_string_value(json_object_get(failure, "reason")) : "");
  if (*error || !output_deliver(options, render_batch, result, error)) return EXIT_NO_RESULT;
  return failure ? EXIT_INCOMPLETE : EXIT_COMPLETE;
}
