#include "session.h"

#include <stdio.h>

#include "coreinspect/base/text.h"
#include "coreinspect/profile/profile.h"

bool session_open(Session *session, const Options *options, GError **error) {
  session->options = options;
  session->profiles = profiles_load(options->profiles, error);
  if (!session->profiles) return false;
  Core *core =
      options->core ? core_share(options->core) : core_open(options->core_path, NULL, error);
  session->analysis_options = options->analysis;
  session->analysis_options.profiles = session->profiles;
  session->analysis =
      core ? analysis_open(core, &options->search, &session->analysis_options, error) : NULL;
  if (!session->analysis) return false;
  session->reporter = reporter_create(session->analysis, options->style);
  return true;
}

void session_fill_cache(const Session *session) {
  if (!session->analysis || !session->options->search.cache) return;
  debug_info_store(inspector_debug_info(analysis_inspector(session->analysis)));
  g_autofree char *problem = cache_finish(session->options->search.cache);
  g_autofree char *message = problem ? text_escape(problem) : NULL;
  if (message) fprintf(stderr, "coreinspect: %s\n", message);
}

void session_close(Session *session) {
  json_decref(session->result);
  g_clear_pointer(&session->reporter, reporter_destroy);
  g_clear_pointer(&session->analysis, analysis_close);
  g_clear_pointer(&session->profiles, g_ptr_array_unref);
}
