#include "contain.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"

enum { SECONDS_WITH_LESS = 20, MEMORY_WITH_LESS = 256 << 20 };

ExitStatus complain(const GError *error) {
  g_autofree char *message = text_escape(error->message);
  fprintf(stderr, "coreinspect: %s\n", message);
  if (!g_error_matches(error, COREINSPECT_ERROR, ERROR_USAGE)) return EXIT_NO_RESULT;
  fprintf(stderr, "Try '%s --help'.\n", g_get_prgname());
  return EXIT_USAGE;
}

typedef struct {
  CommandFunction run;
  Options *options;
} Job;

static int work(int socket, void *data) {
  const Job *job = data;
  g_autoptr(GError) error = NULL;
  job->options->parent = socket;
  ExitStatus status = job->run(job->options, &error);
  message_send(socket, "", 0);
  return (int)(error ? complain(error) : status);
}

static void show_progress(uint64_t unpacked, bool is_done) {
  enum { INTERVAL = 32 << 20 };
  if (is_done && unpacked > INTERVAL) fputs("\r\033[K", stderr);
  if (!is_done && unpacked % INTERVAL == 0)
    fprintf(stderr, "\rUnpacking the core: %" G_GUINT64_FORMAT " MiB", unpacked >> 20);
}

ExitStatus run_contained(CommandFunction run, Options *options, bool tries_with_less,
                         GError **error) {
  /* A pipe can be read only once, so the core is opened here. */
  options->core =
      core_open(options->core_path, isatty(STDERR_FILENO) ? show_progress : NULL, error);
  if (!options->core) return EXIT_NO_RESULT;
  g_autofree char *first_fate = NULL;
  for (Trust trust = TRUST_ALL; trust <= (tries_with_less ? TRUST_NO_LIBDW : TRUST_ALL); trust++) {
    Child child = child_limits(options);
    if (trust != TRUST_ALL) {
      child.deadline = g_get_monotonic_time() + SECONDS_WITH_LESS * (int64_t)G_USEC_PER_SEC;
      child.max_memory = MAX(child.max_memory, MEMORY_WITH_LESS);
      options->report.no_fold = false;
    }
    options->search.trust = trust;
    if (!child_start(&child, work, &(Job){run, options}, error)) return EXIT_NO_RESULT;
    /* The child speaks up before it writes: waiting for a reader of its output has no limit. */
    g_autoptr(GString) is_done = child_receive(&child);
    g_autofree char *fate = child_stop(&child);
    if (is_done && WIFEXITED(child.status)) return WEXITSTATUS(child.status);
    if (is_done && WTERMSIG(child.status) == SIGPIPE) return EXIT_NO_RESULT;
    if (!first_fate) options->report.setback_is_limit = child.limit_reached;
    if (!first_fate) options->report.setback = first_fate = g_steal_pointer(&fate);
    if (is_done) break;
  }
  (void)fail(error, "the analysis %s", first_fate);
  return EXIT_NO_RESULT;
}
