/* The stretches of a list of frames that a reader can do without. */
#pragma once

#include "coreinspect/analysis/analysis.h"

typedef enum {
  FOLD_RECURSION,
  FOLD_DEPTH,   /* the middle of a deep stack that follows no cycle */
  FOLD_RUNTIME, /* frames that abort, throw or wait */
  FOLD_START_UP,
} FoldKind;

typedef struct {
  FoldKind kind;
  uint32_t first, end; /* indexes into the list */
  uint32_t period;     /* a recursion repeats so many frames before `first` */
} Fold;

/* Fold, in order. The caller frees the array. */
GArray *analysis_folds(Analysis *analysis, FrameList list);

/* The LogicalFrame of each that the thread displays. The caller frees the array. */
GArray *analysis_displayed_frames(const Analysis *analysis, const LogicalThread *thread);

/* The functions of a fold of native frames, commonest first. The caller frees the array. */
GPtrArray *fold_functions(const Stack *stack, const Fold *fold);

/* People know __new_sem_wait by the name that they called: sem_wait. The caller frees it. */
char *frame_public_name(Position position);
