/* The trees of `score`. */
#pragma once

#include "coreinspect/report/report.h"

typedef struct {
  const char *const *modules;   /* the only ones that count, or NULL */
  const GPtrArray *annotations; /* if set, the score is Dexter's */
  const char *frame;            /* the stop for annotations; NULL for the frame to blame */
  bool is_of_one_thread;
} ScoreRequest;

/* It must be the first question to the analysis. */
json_t *reporter_score(Reporter *reporter, const ScoreRequest *request, double *score,
                       GError **error);
