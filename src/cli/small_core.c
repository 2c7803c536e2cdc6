#include "small_core.h"

#include <unistd.h>

#include "contain.h"
#include "coreinspect/base/error.h"
#include "coreinspect/image/open_files.h"
#include "coreinspect/image/write.h"

/* With locals, names are searched for further, so neither report reads all that the other does. */
Needs *rehearse(Rehearsal *rehearsal, Core *core, GError **error) {
  if (rehearsal->skips_analysis) return needs_create();
  Options options = *rehearsal->options;
  options.core = core;
  options.style.only_what_is_displayed = false;
  core_start_recording(core);
  for (;; options.analysis.locals = true) {
    g_auto(Session) session = {0};
    if (!session_open(&session, &options, error)) return NULL;
    session.result = reporter_report(session.reporter);
    if (options.analysis.locals)
      return needs_collect(analysis_facts(session.analysis)->stacks,
                           analysis_cause(session.analysis)->thread->list.stack);
    json_decref(rehearsal->report);
    rehearsal->report = json_incref(session.result);
  }
}

GString *rehearse_and_shrink(Rehearsal *rehearsal, Core *core, GError **error) {
  g_autoptr(Needs) needs = rehearse(rehearsal, core, error);
  if (!needs) return NULL;
  keep_memory(core, needs, rehearsal->options->small.size);
  return core_shrink(core);
}

typedef struct {
  const SmallCoreJob *job;
  Rehearsal rehearsal;
} Try;

/* It sends an error's text or else nothing, then the core, and then the report if there is one. */
static int work(int socket, void *data) {
  Try *try = data;
  SearchPaths *search = &try->rehearsal.options->search;
  search->open_files = open_files_create();
  g_autoptr(GError) error = NULL;
  g_autoptr(GString) text = try->job->make(&try->rehearsal, try->job->data, &error);
  g_autoptr(json_t) report = try->rehearsal.report;
  message_send(socket, error ? error->message : "", error ? strlen(error->message) : 0);
  if (text) message_send(socket, text->str, text->len);
  if (text && report) {
    g_autoptr(json_t) part =
        try->job->wants_report ? json_incref(report)
                               : json_pack("{sO}", "warnings", json_object_get(report, "warnings"));
    render_report(g_string_truncate(text, 0), part, &(RenderOptions){.format = FORMAT_JSON});
    message_send(socket, text->str, text->len);
  }
#ifndef __SANITIZE_ADDRESS__
  /* Freeing it all would take a tenth of the time. */
  _exit(EXIT_SUCCESS);
#endif
  open_files_destroy(search->open_files);
  return EXIT_SUCCESS;
}

bool small_core_make(Options *options, const SmallCoreJob *job, SmallCore *made, GError **error) {
  Try try = {job, {.options = options}};
  for (Child child = child_limits(options); child_start(&child, work, &try, error);) {
    g_autoptr(GString) mistake = child_receive(&child);
    made->core = mistake && !mistake->len ? child_receive(&child) : NULL;
    if (made->core && job->on_made) job->on_made();
    if (made->core) made->report = child_receive(&child);
    if (made->core || (mistake && mistake->len)) {
      g_autofree char *fate = child_stop(&child);
      if (made->core && !made->report && !options->analysis.earlier_failure)
        options->analysis.earlier_failure = g_intern_string(fate);
      return made->core || fail(error, "%s", mistake->str);
    }
    bool is_last = try.rehearsal.skips_analysis;
    if (prepare_next_try(options, &child, !is_last, is_last ? error : NULL)) continue;
    if (is_last) break;
    try.rehearsal.skips_analysis = true;
    child = limits_of_try(options);
  }
  return false;
}

void small_core_clear(SmallCore *made) {
  if (made->core) g_string_free(made->core, TRUE);
  if (made->report) g_string_free(made->report, TRUE);
}
