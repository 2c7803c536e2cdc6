/* Questions that are asked in one frame, by `print` and the shell. Nothing is hidden. */
#pragma once

#include "coreinspect/analysis/heap.h"
#include "coreinspect/analysis/notebook.h"

typedef struct {
  const LogicalThread *thread;
  uint32_t index; /* into its list */
} Focus;

static inline LogicalFrame focus_frame(Focus focus) {
  return frame_list_at(focus.thread->list, focus.index);
}

/* The frame with this label or, without one, the frame to blame. An `id` of 0 stands for the thread
 * to blame. */
bool analysis_focus(Analysis *analysis, int32_t id, const char *label, Focus *focus,
                    GError **error);

/* True if gdb's small numbers for the threads cannot be taken for the id of another thread. */
bool analysis_numbers_threads(Analysis *analysis);

/* True if the source file is under --source-dir, and is the one that the code was made from.
 * `callee` is as for source_tree_check. */
bool analysis_check_source(Analysis *analysis, const SourceFrame *source, const char *callee,
                           GError **error);
bool analysis_check_frame_source(Analysis *analysis, Focus focus, GError **error);

/* The caller frees the array. */
GPtrArray *focus_variable_names(Focus focus);

typedef struct {
  char *expression;
  Value value;
  char *type; /* NULL if it has none */
  char *text; /* the value, or with ABSENT_INVALID what is wrong at `value.column` */
  FormatResult result;
} Answer;

typedef enum {
  ANSWER_TEXT,  /* the expression may start with a format, as in "/x flags" */
  ANSWER_VALUE, /* without its text */
  ANSWER_TYPE,  /* likewise, and the expression may be a type */
} AnswerKind;

/* The value lives as long as the notebook. */
Answer analysis_evaluate(Analysis *analysis, Focus focus, Notebook *notebook, AnswerKind kind,
                         const char *expression);
void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/* The address that a pointer or a number is, or else where the value itself lies. ABSENT_INVALID if
 * it is neither. */
Absence analysis_locate(Analysis *analysis, Value value, uint64_t *address);

typedef struct {
  const Stack *stack;           /* NULL for a row of the whole process */
  const ReportSection *section; /* NULL for a variable */
  Position position;            /* of a variable */
  char *text;                   /* the variable's path, or the row */
  Referrer referrer;            /* of a word in the heap, which has none of the above */
} Holder;

/* Holder, for each variable, row and word of the heap that holds the value. The caller frees the
 * array. */
GArray *analysis_find_holders(Analysis *analysis, Value wanted, bool *is_complete);
