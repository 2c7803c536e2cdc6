/* The trees of `score`. */
#pragma once

#include "coreinspect/report/report.h"

typedef struct {
  const char *const *modules;   /* the only ones that count, or NULL */
  const GPtrArray *annotations; /* if set, the score is Dexter's */
  int64_t frame;                /* the stop for annotations; below 0 for the first outside libc */
} ScoreRequest;

/* Needs reporter_unwind. */
json_t *reporter_score(Reporter *reporter, const ScoreRequest *request, GError **error);
