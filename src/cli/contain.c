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

Child limits_of_try(const Options *options) {
  Child child = child_limits(options);
  if (options->search.debug_use == USE_ALL) return child;
  child.deadline = g_get_monotonic_time() + SECONDS_WITH_LESS * (int64_t)G_USEC_PER_SEC;
  child.max_memory = MAX(child.max_memory, MEMORY_WITH_LESS);
  return child;
}

bool prepare_next_try(Options *options, Child *child, bool is_wanted, GError **error) {
  g_autofree char *fate = child_stop(child);
  AnalysisOptions *analysis = &options->analysis;
  if (!analysis->earlier_failure) {
    analysis->failure_is_limit = child->limit_reached;
    analysis->earlier_failure = g_intern_string(fate);
  }
  if (!is_wanted || options->search.debug_use++ == USE_NO_LIBDW)
    return fail(error, "the analysis %s", analysis->earlier_failure);
  analysis->no_fold = false;
  *child = limits_of_try(options);
  return true;
}

ExitStatus run_contained(CoreCommand on_core, Options *options, GError **error) {
  Child child = child_limits(options);
  if (!core_input_open(options, child, error)) return EXIT_NO_RESULT;
  while (child_start(&child, work, &(Job){on_core, options}, error)) {
    bool has_written = false;
    int status = await_status(&child, &has_written);
    if (status >= 0) return await_end(&child, options, status);
    if (prepare_next_try(options, &child, on_core == command_report && !has_written, error))
      continue;
    /* A reader that has seen enough is no error. */
    if (has_written && WIFSIGNALED(child.status) && WTERMSIG(child.status) == SIGPIPE)
      g_clear_error(error);
    break;
  }
  return EXIT_NO_RESULT;
}
