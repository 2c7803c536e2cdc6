/* Everything that is open while a command looks at one core. */
#pragma once

#include "options.h"

typedef struct {
  GPtrArray *profiles;
  Process *process;
  DebugInfo *info;
  ReportOptions report_options;
  Reporter *reporter;
} Session;

/* `session` starts zeroed, and must be closed even if this fails. */
bool session_open(Session *session, const Options *options, GError **error);
void session_close(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_close)
