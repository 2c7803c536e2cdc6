#include "progress.h"

#include <stdio.h>
#include <unistd.h>

enum { TERMINAL_INTERVAL = G_USEC_PER_SEC / 10, LOG_INTERVAL = 10 * G_USEC_PER_SEC };

/* The first builds say little about the rest. */
enum { BUILDS_BEFORE_ESTIMATE = 4 };

void progress_show(Progress *progress, unsigned done, unsigned resumed, unsigned total) {
  gint64 now = g_get_monotonic_time();
  if (!progress->started) {
    progress->started = now;
    if (resumed > 1) fprintf(stderr, "Resuming: %u of %u builds are done\n", resumed, total);
  }
  bool is_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
  if (done - resumed < BUILDS_BEFORE_ESTIMATE || done == total ||
      (progress->last_shown &&
       now - progress->last_shown < (is_terminal ? TERMINAL_INTERVAL : LOG_INTERVAL)))
    return;
  progress->last_shown = now;
  progress->is_line_open = is_terminal;
  long left = (now - progress->started) / (done - resumed) * (total - done) / G_USEC_PER_SEC + 1;
  fprintf(stderr, "%s%u of %u builds, about %ld %s left%s", is_terminal ? "\r" : "", done, total,
          left < 120 ? left : (left + 30) / 60, left < 120 ? "s" : "min",
          is_terminal ? "\033[K" : "\n");
}

void progress_end(Progress *progress) {
  if (progress->is_line_open) fputs("\r\033[K", stderr);
  progress->is_line_open = false;
}
