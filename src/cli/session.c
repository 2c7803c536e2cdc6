#include "session.h"

#include <stdio.h>

#include "coreinspect/base/text.h"
#include "coreinspect/runtime/profile.h"
#include "coreinspect/unwind/file_check.h"

bool session_open(Session *session, const Options *options, GError **error) {
  session->options = options;
  session->profiles = profiles_load(options->profiles, error);
  if (!session->profiles) return false;
  Core *core =
      options->core ? core_share(options->core) : core_open(options->core_path, NULL, error);
  session->process = core ? process_from_core(core, &options->search, error) : NULL;
  if (!session->process) return false;
  process_check_files(session->process);
  session->info = debug_info_create(session->process);
  session->report_options = options->report;
  session->report_options.profiles = session->profiles;
  session->reporter = reporter_create(session->info, &session->report_options);
  return true;
}

void session_fill_cache(const Session *session) {
  if (!session->info || !session->options->search.cache) return;
  debug_info_store(session->info);
  g_autofree char *problem = cache_finish(session->options->search.cache);
  g_autofree char *message = problem ? text_escape(problem) : NULL;
  if (message) fprintf(stderr, "coreinspect: %s\n", message);
}

void session_close(Session *session) {
  json_decref(session->result);
  g_clear_pointer(&session->reporter, reporter_destroy);
  g_clear_pointer(&session->info, debug_info_destroy);
  g_clear_pointer(&session->process, process_close);
  g_clear_pointer(&session->profiles, g_ptr_array_unref);
}
