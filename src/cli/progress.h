/* How far a long job has come, on standard error: one line that is redrawn on a terminal, and a
 * line now and then elsewhere. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  gint64 started, last_shown;
  bool is_line_open;
} Progress;

/* `resumed` of the `done` builds took none of this run's time. */
void progress_show(Progress *progress, unsigned done, unsigned resumed, unsigned total);
void progress_end(Progress *progress);
