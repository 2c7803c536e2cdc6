/* What came of building a program and running it. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum { RUN_CRASHED, RUN_EXITED, RUN_KILLED, RUN_TIMED_OUT, RUN_NOT_BUILT } Ending;

typedef struct {
  Ending ending;
  int code; /* the exit status, or the signal */
  /* After a crash, what inspection found: "signature", "summary", "score" and whatever else.
   * After a failed build, a "summary". */
  json_t *findings;
} Outcome;

static inline void outcome_clear(Outcome *outcome) {
  g_clear_pointer(&outcome->findings, json_decref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* The stable name used in reports, such as "timed-out". */
const char *ending_name(Ending ending);

/* False if there was no core to score. */
bool outcome_score(const Outcome *outcome, double *score);

/* The same ending and, for crashes, the same signature. */
bool outcomes_are_alike(const Outcome *a, const Outcome *b);

/* To follow "the program": "exits with status 0". The caller frees it. */
char *outcome_describe(const Outcome *outcome);
