/* Everything that is open while a command looks at one core. */
#pragma once

#include "options.h"

typedef struct {
  const Options *options;
  GPtrArray *profiles;
  AnalysisOptions analysis_options;
  Analysis *analysis;
  Reporter *reporter;
  json_t *result; /* the command's, which closing frees */
} Session;

/* `session` starts zeroed, and must be closed even if this fails. */
bool session_open(Session *session, const Options *options, GError **error);
/* Last of all, so that the result does not wait for it. The result is the same without the cache,
 * so a failure is only told, on standard error. */
void session_fill_cache(const Session *session);

void session_close(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_close)
