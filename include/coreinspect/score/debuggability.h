/* How much a core tells about the frames on its stacks, from 0 to 1. */
#pragma once

#include "coreinspect/value/value.h"

/* The shares of a frame's score. */
#define WEIGHT_OF_NAME 0.25
#define WEIGHT_OF_LINE 0.25
#define WEIGHT_OF_VARIABLES 0.5

typedef struct {
  const char *name;
  double readable; /* the share of it that can be read */
  Absence absence; /* why the rest cannot */
} VariableScore;

/* Why a frame's variables cannot even be listed. */
typedef enum { GAP_NONE, GAP_ONLY_LINES, GAP_NO_DEBUG_INFO, GAP_NO_FILE, GAP_NO_MODULE } FrameGap;

typedef struct {
  Position position;
  FrameGap gap;
  const char *producer; /* NULL without debug info */
  GArray *variables;    /* VariableScore, by name */
  double score;
} FrameScore;

typedef struct {
  unsigned frames, named, with_line;
  unsigned variables, readable, partly_readable;
  double points; /* the sum of the frames' scores */
} ScoreTally;

typedef struct {
  GArray *frames;        /* FrameScore, in the order of the stacks */
  GPtrArray *cut_stacks; /* Stack; each counts as one frame of which nothing is known */
} Debuggability;

/* A place in the code counts once, however many threads or recursive calls pass through it.
 * Start-up frames do not count. With `module_names`, only frames in those modules do. */
Debuggability *debuggability_measure(Inspector *inspector, const GPtrArray *stacks,
                                     const char *const *module_names);
void debuggability_destroy(Debuggability *debuggability);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Debuggability, debuggability_destroy)

typedef struct {
  const Module *module;
  const char *reason;
  const char *producer;
  const char *unit; /* what `count` counts */
  unsigned count;
  double points;
  StackEnd end;
} Loss;

/* Loss, costliest first. The caller frees the array, and the advice, which may be NULL. */
GArray *debuggability_losses(const Debuggability *debuggability);
char *loss_advice(const Loss *loss);

void score_tally_add(ScoreTally *tally, const FrameScore *frame);

/* Scores have four decimals, so that the one that is shown is the one that is compared. */
static inline double score_round(double score) {
  return (double)(long)(score * 10000 + (score < 0 ? -0.5 : 0.5)) / 10000;
}

static inline double tally_score(const ScoreTally *tally) {
  return score_round(tally->points / tally->frames);
}
