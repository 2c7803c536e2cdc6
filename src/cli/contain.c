#include "contain.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core_input.h"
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
  CoreCommand on_core;
  Options *options;
} Job;

/* The child sends an empty message before it writes, and its status once it has written. */
static int work(int socket, void *data) {
  const Job *job = data;
  g_autoptr(GError) error = NULL;
  g_auto(Session) session = {0};
  job->options->parent = socket;
  char status = (char)(session_open(&session, job->options, &error) ? job->on_core(&session, &error)
                                                                    : EXIT_NO_RESULT);
  if (error) status = (char)complain(error);
  message_send(socket, &status, 1);
  session_fill_cache(&session);
#ifndef __SANITIZE_ADDRESS__
  /* Freeing it all would take a tenth of the time. */
  _exit(status);
#endif
  return status;
}

/* The status, or -1 if the child has ended or overrun without one. */
static int await_status(Child *child, bool *has_written) {
  GString *message = child_receive(child);
  *has_written = message;
  /* Waiting for a reader of its output has no limit. */
  for (; message && !message->len; message = message_receive(child->socket))
    g_string_free(message, TRUE);
  g_autoptr(GString) status = message;
  return status ? *status->str : -1;
}

ExitStatus await_end(Child *child, const Options *options, ExitStatus status) {
  child->deadline = child_limits(options).deadline;
  g_autoptr(GString) nothing_more G_GNUC_UNUSED = child_receive(child);
  g_autofree char *fate = child_stop(child);
  if (WIFEXITED(child->status)) return WEXITSTATUS(child->status);
  if (options->search.cache) fprintf(stderr, "coreinspect: filling the cache %s\n", fate);
  return status;
}

Child limits_with_less(Options *options, DebugUse debug_use) {
  Child child = child_limits(options);
  child.deadline = g_get_monotonic_time() + SECONDS_WITH_LESS * (int64_t)G_USEC_PER_SEC;
  child.max_memory = MAX(child.max_memory, MEMORY_WITH_LESS);
  options->analysis.no_fold = false;
  options->search.debug_use = debug_use;
  return child;
}

ExitStatus run_contained(CoreCommand on_core, Options *options, GError **error) {
  const Child limits = child_limits(options);
  if (!core_input_open(options, limits, error)) return EXIT_NO_RESULT;
  g_autofree char *first_fate = NULL;
  DebugUse least = on_core == command_report ? USE_NO_LIBDW : USE_ALL;
  for (DebugUse debug_use = USE_ALL; debug_use <= least; debug_use++) {
    Child child = debug_use == USE_ALL ? limits : limits_with_less(options, debug_use);
    if (!child_start(&child, work, &(Job){on_core, options}, error)) return EXIT_NO_RESULT;
    bool has_written = false;
    int status = await_status(&child, &has_written);
    if (status >= 0) return await_end(&child, options, status);
    g_autofree char *fate = child_stop(&child);
    if (has_written && WIFSIGNALED(child.status) && WTERMSIG(child.status) == SIGPIPE)
      return EXIT_NO_RESULT;
    if (!first_fate) options->analysis.failure_is_limit = child.limit_reached;
    if (!first_fate) options->analysis.earlier_failure = first_fate = g_steal_pointer(&fate);
    if (has_written) break;
  }
  (void)fail(error, "the analysis %s", first_fate);
  return EXIT_NO_RESULT;
}
