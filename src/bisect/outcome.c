#include "coreinspect/bisect/outcome.h"

#include "coreinspect/image/core.h"

const char *ending_name(Ending ending) {
  static const char *const names[] = {[RUN_CRASHED] = "crashed",
                                      [RUN_EXITED] = "exited",
                                      [RUN_KILLED] = "killed",
                                      [RUN_TIMED_OUT] = "timed-out",
                                      [RUN_NOT_BUILT] = "not-built"};
  return names[ending];
}

bool outcome_score(const Outcome *outcome, double *score) {
  const json_t *number = json_object_get(outcome->findings, "score");
  *score = json_number_value(number);
  return json_is_number(number);
}

static const char *finding(const Outcome *outcome, const char *key) {
  return json_string_value(json_object_get(outcome->findings, key));
}

bool outcomes_are_alike(const Outcome *a, const Outcome *b) {
  if (a->ending != b->ending) return false;
  return a->ending != RUN_CRASHED ||
         g_strcmp0(finding(a, "signature"), finding(b, "signature")) == 0;
}

char *outcome_describe(const Outcome *outcome) {
  switch (outcome->ending) {
    case RUN_CRASHED: return g_strconcat("crashes: ", finding(outcome, "summary"), NULL);
    case RUN_EXITED: return g_strdup_printf("exits with status %d", outcome->code);
    case RUN_TIMED_OUT: return g_strdup("is still running at the time limit");
    case RUN_NOT_BUILT: return g_strconcat("does not build: ", finding(outcome, "summary"), NULL);
    case RUN_KILLED: break;
  }
  g_autofree char *name = signal_name(outcome->code);
  return g_strdup_printf("is ended by %s, which leaves no core", name);
}
