#pragma once

#include "session.h"

typedef enum {
  EXIT_COMPLETE,
  EXIT_NO_RESULT,
  EXIT_USAGE,
  EXIT_INCOMPLETE,
  EXIT_SCORE_TOO_LOW
} ExitStatus;

/* With EXIT_NO_RESULT, each has either set `error` or explained itself. */
ExitStatus command_shell(const Options *options, GError **error);
ExitStatus command_bisect(const Options *options, GError **error);
ExitStatus command_profile(const Options *options, GError **error);
ExitStatus command_batch(const Options *options, GError **error);
ExitStatus command_render(const Options *options, GError **error);

/* These change the options, for their children. */
ExitStatus command_shrink(Options *options, GError **error);
ExitStatus command_capture(Options *options, GError **error);
ExitStatus command_handle(Options *options, GError **error);

/* These give one result for one core, and run contained. */
typedef ExitStatus (*CoreCommand)(Session *session, GError **error);
ExitStatus command_report(Session *session, GError **error);
ExitStatus command_modules(Session *session, GError **error);
ExitStatus command_heap(Session *session, GError **error);
ExitStatus command_print(Session *session, GError **error);
ExitStatus command_score(Session *session, GError **error);
