/* Writes an analysis down as one JSON tree, which every format is made from. Whatever must not be
 * pasted into a ticket is withheld here, and every string in the tree is safe to print. */
#pragma once

#include <jansson.h>

#include "coreinspect/analysis/values.h"
#include "coreinspect/privacy/kinds.h"

enum { REPORT_FORMAT = 1 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum { SOURCE_CARETS, SOURCE_PLAIN, SOURCE_BRACKETS, SOURCE_SECTION } SourceStyle;

typedef struct {
  SourceStyle source;
  bool only_what_is_displayed; /* leave out the frames that text and Markdown fold away */
} ReportStyle;

typedef struct Reporter Reporter;

/* The analysis must outlive it. */
Reporter *reporter_create(Analysis *analysis, ReportStyle style);
void reporter_destroy(Reporter *reporter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reporter, reporter_destroy)

/* The caller frees each tree. */

json_t *reporter_modules(Reporter *reporter);
/* The start of the report: the process, the crash and its signature. */
json_t *reporter_cause(Reporter *reporter);
json_t *reporter_report(Reporter *reporter);

typedef struct {
  bool wants_leaks, has_address;
  uint64_t address;
} HeapQuestion;

json_t *reporter_heap(Reporter *reporter, HeapQuestion question, bool *is_exact);

/* These are for `print` and the shell, and withhold nothing. */

json_t *reporter_values(Reporter *reporter, Focus focus, const Answer *answers, size_t count);
json_t *reporter_holders(Reporter *reporter, const GArray *holders, bool is_complete);
/* One of those values. */
json_t *reporter_answer(Reporter *reporter, const Answer *answer);
/* A runtime's frame has its label. */
json_t *reporter_frame(Reporter *reporter, Focus focus);
json_t *reporter_section(Reporter *reporter, const ReportSection *section);
json_t *reporter_row(Reporter *reporter, const ReportSection *section, const Row *row);
