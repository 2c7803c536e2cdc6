#include "core_input.h"

#include <unistd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/image/root.h"

typedef struct {
  const char *path;
  int scratch;
} Job;

static void show_progress(uint64_t unpacked, bool is_done) {
  enum { INTERVAL = 32 << 20 };
  if (is_done && unpacked > INTERVAL) fputs("\r\033[K", stderr);
  if (!is_done && unpacked % INTERVAL == 0)
    fprintf(stderr, "\rUnpacking the core: %" G_GUINT64_FORMAT " MiB", unpacked >> 20);
}

/* Answers with a byte for how the stream ended, and after it the error if there is one. */
static int unpack(int socket, void *data) {
  const Job *job = data;
  g_autoptr(GError) error = NULL;
  StreamEnd end = STREAM_WHOLE;
  core_unpack(job->path, job->scratch, isatty(STDERR_FILENO) ? show_progress : NULL, &end, &error);
  g_autoptr(GString) answer = g_string_new(error ? error->message : "");
  g_string_prepend_c(answer, (char)end);
  message_send(socket, answer->str, answer->len);
  return EXIT_SUCCESS;
}

static Core *open_unpacked(Job *job, Child *child, GError **error) {
  if (!child_start(child, unpack, job, error)) return NULL;
  g_autoptr(GString) answer = child_receive(child);
  g_autofree char *fate = child_stop(child);
  if (answer && answer->len == 1)
    return core_from_file(job->path, job->scratch, *answer->str, error);
  if (answer) {
    (void)fail(error, "%s", answer->str + 1);
  } else {
    if (isatty(STDERR_FILENO)) show_progress(UINT64_MAX, true);
    (void)fail(error, "reading %s %s", core_input_name(job->path), fate);
  }
  return NULL;
}

bool core_input_open(Options *options, Child limits, GError **error) {
  root_hold(options->search.sysroot);
  if (!core_needs_unpacking(options->core_path))
    return (options->core = core_open(options->core_path, NULL, error));
  Job job = {options->core_path, core_create_scratch(error)};
  if (job.scratch < 0) return false;
  options->core = open_unpacked(&job, &limits, error);
  close(job.scratch);
  return options->core;
}
