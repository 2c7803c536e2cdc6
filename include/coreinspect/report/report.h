/* Builds the report: one JSON tree that every format is made from. Whatever must not be pasted into
 * a ticket is withheld here, and every string in the tree is safe to print. */
#pragma once

#include <jansson.h>

#include "coreinspect/unwind/stack.h"

enum { REPORT_FORMAT = 1 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
  PRIVATE_ARGS = 1 << 0,
  PRIVATE_ENV = 1 << 1,
  PRIVATE_STRINGS = 1 << 2, /* also byte arrays, and numbers that read as text */
  PRIVATE_REGISTERS = 1 << 3,
  PRIVATE_HOME = 1 << 4,
  PRIVATE_MESSAGES = 1 << 5,
  PRIVATE_ALL = (1 << 6) - 1,
} PrivateData;

typedef struct {
  unsigned shown; /* PrivateData */
  bool no_fold, locals;
  bool only_what_is_displayed; /* leave out the frames that text and Markdown fold away */
  int32_t only_thread;         /* 0 for all */
  unsigned jobs;
} ReportOptions;

json_t *report_build(DebugInfo *info, const ReportOptions *options, GError **error);

/* The report of the `modules` command. */
json_t *report_build_modules(DebugInfo *info, const ReportOptions *options);

/* The report of the `print` command. A `frame` below 0 means the first outside the C and C++
 * runtimes. */
json_t *report_build_values(DebugInfo *info, const ReportOptions *options, int frame,
                            char *const *expressions, GError **error);

/* False if a warning says that something is missing from the report. */
bool report_is_complete(const json_t *report);
