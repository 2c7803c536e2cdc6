/* Questions that are asked in one frame, by `print` and the shell. Nothing is hidden. */
#pragma once

#include "coreinspect/analysis/heap.h"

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

/* The caller frees the array. */
GPtrArray *focus_variable_names(Focus focus);

typedef struct {
  char *expression;
  Value value;
  char *type; /* NULL if it has none */
  char *text; /* the value, or with ABSENT_INVALID what is wrong at `value.column` */
  FormatResult result;
} Answer;

Answer analysis_evaluate(Analysis *analysis, Focus focus, const char *expression);
void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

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
