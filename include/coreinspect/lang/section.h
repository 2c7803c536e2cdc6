/* What a profile or a native reader has rebuilt from memory. */
#pragma once

#include "coreinspect/source/tree.h"
#include "coreinspect/value/format.h"

enum { SECTION_MAX_ROWS = 1000 };

typedef struct {
  char *text;
  GPtrArray *fields;  /* names and values in turn */
  GPtrArray *details; /* lines under the row */
  int64_t frame;      /* the native frame it stands for, or -1 */
  SourceSpan span;
  Value subject;
} Row;

/* PLACE_WOVEN is not displayed: the thread's stack already shows its rows. */
typedef enum { PLACE_SECTION, PLACE_HEADING, PLACE_SUMMARY, PLACE_WOVEN } SectionPlace;

typedef struct {
  const char *profile, *name, *title;
  const char *tier; /* what it was read with: "dwarf", "symbols" or "stripped" */
  SectionPlace place;
  const Stack *stack; /* NULL if it is of the whole process */
  Absence absence;    /* why there are no rows, or no more */
  GPtrArray *rows;
  bool explains_frames;    /* the framework's frames between its first and last row can be folded */
  unsigned rows_displayed; /* if set, text for people folds the rows after these away */
} ReportSection;

/* What sections are made from. */
typedef struct {
  const GPtrArray *stacks;
  SourceTree *sources;
  FormatOptions format;
  bool no_fold, locals;
} SectionRequest;

ReportSection *report_section_create(const char *profile, const char *name, const Stack *stack);
void report_section_destroy(ReportSection *section);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportSection, report_section_destroy)

Row *report_section_add_row(ReportSection *section);
void row_add_field(Row *row, const char *name, const char *value);
void row_add_fieldf(Row *row, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
