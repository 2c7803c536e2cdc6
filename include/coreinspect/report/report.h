/* Builds the report: one JSON tree that every format is made from. Whatever must not be pasted into
 * a ticket is withheld here, and every string in the tree is safe to print. */
#pragma once

#include <jansson.h>

#include "coreinspect/report/privacy.h"
#include "coreinspect/unwind/stack.h"

enum { REPORT_FORMAT = 1 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum { SOURCE_CARETS, SOURCE_PLAIN, SOURCE_BRACKETS, SOURCE_SECTION } SourceStyle;

typedef struct {
  const GPtrArray *profiles;
  char **source_dirs;
  SourceStyle source_style;
  unsigned shown; /* PrivateData */
  bool no_fold, locals;
  bool only_what_is_displayed; /* leave out the frames that text and Markdown fold away */
  int32_t only_thread;         /* 0 for all */
  unsigned jobs;
  const char *setback; /* what became of an earlier try, or NULL */
  bool setback_is_limit;
} ReportOptions;

/* Answers questions about one process, each as a JSON tree. `options` must outlive it. */
typedef struct Builder Reporter;

Reporter *reporter_create(DebugInfo *info, const ReportOptions *options);
void reporter_destroy(Reporter *reporter);

json_t *reporter_modules(Reporter *reporter);

typedef enum {
  UNWIND_ALL,
  UNWIND_ONE,       /* the chosen thread, or the crashed one */
  UNWIND_FOR_CAUSE, /* the others only if they could be in a deadlock */
} UnwindScope;

/* All that follows needs this first. */
bool reporter_unwind(Reporter *reporter, UnwindScope scope, GError **error);

/* The start of the report: the process, the crash and its signature. */
json_t *reporter_cause(Reporter *reporter);
json_t *reporter_report(Reporter *reporter);
/* As much of the report as `batch` needs. */
json_t *reporter_for_tally(Reporter *reporter);

/* Checks a frame's number; one below 0 becomes the first outside the C and C++ runtimes. In all of
 * these, a `tid` that is not there means the first thread. */
bool reporter_check_frame(Reporter *reporter, int32_t tid, int64_t *frame, GError **error);
json_t *reporter_values(Reporter *reporter, int32_t tid, uint32_t frame, char *const *expressions);
json_t *reporter_holders(Reporter *reporter, int32_t tid, uint32_t frame, const char *expression);
json_t *reporter_thread(Reporter *reporter, int32_t tid);
/* With its locals and registers. */
json_t *reporter_frame(Reporter *reporter, int32_t tid, uint32_t frame);

/* False if a warning says that something is missing from the report. */
bool report_is_complete(const json_t *report);
