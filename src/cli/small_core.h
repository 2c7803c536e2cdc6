/* What `shrink`, `capture` and `handle` share: finding out, in a child, what a core must keep. */
#pragma once

#include "coreinspect/capture/keep.h"
#include "options.h"

/* One try, in the child. */
typedef struct {
  Options *options;
  bool skips_analysis; /* every try with one has failed */
  json_t *report;      /* the ordinary one, of the latest rehearsal */
} Rehearsal;

/* Makes the reports that the small core is to give, and returns what they needed. */
Needs *rehearse(Rehearsal *rehearsal, Core *core, GError **error);
/* Rehearses, and gives the bytes of the small core. */
GString *rehearse_and_shrink(Rehearsal *rehearsal, Core *core, GError **error);

typedef struct {
  GString *(*make)(Rehearsal *rehearsal, void *data, GError **error);
  void (*on_made)(void); /* in this process, before the report is waited for; may be NULL */
  bool wants_report;
  void *data;
} SmallCoreJob;

typedef struct {
  GString *core;
  GString *report; /* as JSON; only its warnings unless it is wanted; NULL if there is none */
} SmallCore;

/* If the child dies or overruns, others try with less debug info, and the last with no analysis.
 * The options then have its earlier_failure. */
bool small_core_make(Options *options, const SmallCoreJob *job, SmallCore *made, GError **error);
void small_core_clear(SmallCore *made);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmallCore, small_core_clear)
