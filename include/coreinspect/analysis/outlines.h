/* Threads that only wait, and the few frames that a report gives of them. */
#pragma once

#include "coreinspect/analysis/analysis.h"

enum { NO_OUTLINE = -1 };

typedef struct {
  LogicalFrame frame;
  bool is_own; /* no frame of the thread is more the user's */
} OutlineFrame;

/* What some idle threads have in common, however deep each has recursed. */
typedef struct {
  /* OutlineFrame, innermost first: each function once, without the plumbing. None for a thread
   * that is in the scheduler of a runtime. */
  GArray *frames;
  bool depth_varies;
} Outline;

typedef struct {
  GArray *all;    /* Outline */
  int *of_thread; /* for each of `analysis_threads`: an index into `all`, or NO_OUTLINE */
} Outlines;

/* There are none if the options ask for whole stacks. */
const Outlines *analysis_outlines(Analysis *analysis);
