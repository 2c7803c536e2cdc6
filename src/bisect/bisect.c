#include "coreinspect/bisect/bisect.h"

#include <pthread.h>

#include "boundary.h"
#include "coreinspect/base/error.h"
#include "parallel.h"
#include "trials.h"

typedef struct {
  Bisection *bisection;
  GArray *limits; /* that a sweep has yet to try */
  pthread_mutex_t lock;
  unsigned done, resumed, total;
  GError **error; /* of a search */
} Work;

const Outcome *bisection_outcome(const Bisection *bisection, unsigned limit) {
  return journal_outcome(bisection->trials->journal, limit);
}

static void advance(Work *work, unsigned steps) {
  const BisectOptions *options = work->bisection->options;
  pthread_mutex_lock(&work->lock);
  work->done = MIN(work->done + steps, work->total);
  options->progress(options->data, work->done, work->resumed, work->total);
  pthread_mutex_unlock(&work->lock);
}

static bool sweep_step(void *data, unsigned index, unsigned slot, GError **error) {
  Work *work = data;
  if (!trials_try(work->bisection->trials, g_array_index(work->limits, unsigned, index), slot,
                  error))
    return false;
  advance(work, 1);
  return true;
}

static bool sweep(Work *work, GError **error) {
  const Bisection *bisection = work->bisection;
  g_autoptr(GArray) limits = g_array_new(FALSE, FALSE, sizeof(unsigned));
  for (unsigned limit = 0; limit < bisection->passes->len; limit++)
    if (!bisection_outcome(bisection, limit)) g_array_append_val(limits, limit);
  work->limits = limits;
  work->total = bisection->passes->len;
  work->done = work->resumed = work->total - limits->len;
  advance(work, 0);
  return parallel_for(limits->len, bisection->options->jobs, sweep_step, work, error);
}

static Verdict verdict_at(const Bisection *bisection, unsigned limit) {
  const Outcome *outcome = bisection_outcome(bisection, limit);
  double score = 0;
  if (outcome->ending == RUN_NOT_BUILT) return VERDICT_UNKNOWN;
  if (bisection->options->any_signature)
    return outcome->ending == RUN_CRASHED ? VERDICT_BAD : VERDICT_GOOD;
  if (bisection->options->goal == FIND_CRASH)
    return outcomes_are_alike(outcome, bisection_outcome(bisection, bisection->passes->len))
               ? VERDICT_BAD
               : VERDICT_GOOD;
  if (!outcome_score(outcome, &score)) return VERDICT_UNKNOWN;
  return score < bisection->threshold ? VERDICT_BAD : VERDICT_GOOD;
}

static Verdict judge(void *data, unsigned limit) {
  Work *work = data;
  if (!trials_try(work->bisection->trials, limit, 0, work->error)) return VERDICT_ABORT;
  Verdict verdict = verdict_at(work->bisection, limit);
  work->total += verdict == VERDICT_UNKNOWN && !work->bisection->options->sweeps;
  advance(work, 1);
  return verdict;
}

static bool check_crashes(const Bisection *bisection, GError **error) {
  const Outcome *outcome = bisection_outcome(bisection, bisection->passes->len);
  g_autofree char *ending = outcome_describe(outcome);
  if (outcome->ending == RUN_TIMED_OUT)
    return fail(error,
                "the program never crashes within %g s, with all passes; --timeout allows more",
                bisection->options->seconds);
  return outcome->ending == RUN_CRASHED ||
         fail(error, "the program never crashes: with all passes it %s, in %u of %u runs", ending,
              bisection->options->runs, bisection->options->runs);
}

static bool check_limit_zero(Bisection *bisection, GError **error) {
  const Outcome *outcome = bisection_outcome(bisection, 0);
  g_autofree char *ending = outcome_describe(outcome);
  if (bisection->options->goal == FIND_CRASH)
    return verdict_at(bisection, 0) != VERDICT_BAD ||
           fail(error, "the program crashes at limit 0 too, so no pass is to blame (%s)",
                json_string_value(json_object_get(outcome->findings, "summary")));
  double score = 0;
  if (!outcome_score(outcome, &score))
    return fail(error,
                "there is no score at limit 0 to drop from: the program %s; try --find crash",
                ending);
  if (bisection->threshold < 0) bisection->threshold = score;
  return score >= bisection->threshold ||
         fail(error, "the score is %.4f at limit 0, already below %.4f", score,
              bisection->threshold);
}

/* After a sweep every limit is known, so a goal that comes and goes is met at its very first. */
static bool locate(Work *work, Boundary *boundary, GError **error) {
  Bisection *bisection = work->bisection;
  *boundary = (Boundary){0, bisection->passes->len};
  for (unsigned limit = 1; bisection->options->sweeps && limit < boundary->bad; limit++)
    if (verdict_at(bisection, limit) == VERDICT_BAD) boundary->bad = limit;
  double score = 0;
  bool has_score = outcome_score(bisection_outcome(bisection, boundary->bad), &score);
  if (verdict_at(bisection, boundary->bad) != VERDICT_BAD)
    return has_score ? fail(error, "the score does not drop below %.4f: with all passes it is %.4f",
                            bisection->threshold, score)
                     : fail(error, "with all passes, no frame of the program is left to score");
  work->error = error;
  if (!bisection->options->sweeps) work->total = g_bit_storage(boundary->bad);
  if (!boundary_narrow(boundary, judge, work)) return false;
  advance(work, work->total);
  if (boundary->good + 1 == boundary->bad) return true;
  g_autofree char *ending = outcome_describe(bisection_outcome(bisection, boundary->good + 1));
  return fail(error,
              "the pass is one of %u to %u, but the limits between them cannot be tested: at %u, "
              "the program %s",
              boundary->good + 1, boundary->bad, boundary->good + 1, ending);
}

static bool find(Work *work, GError **error) {
  Bisection *bisection = work->bisection;
  Boundary boundary;
  if (!trials_confirm(bisection->trials, 0, NULL, error) || !check_limit_zero(bisection, error) ||
      !locate(work, &boundary, error) ||
      !trials_confirm(bisection->trials, boundary.good, "-before", error) ||
      !trials_confirm(bisection->trials, boundary.bad, "-after", error))
    return false;
  bisection->found = boundary.bad;
  return true;
}

static bool carry_out(Work *work, GError **error) {
  Bisection *bisection = work->bisection;
  const BisectOptions *options = bisection->options;
  if (!trials_confirm(bisection->trials, bisection->passes->len, NULL, error) ||
      !check_crashes(bisection, error))
    return false;
  if (!options->sweeps) return find(work, error);
  if (!sweep(work, error)) {
    /* A full disk, say: the limits that are done need not be done again. */
    trials_close(g_steal_pointer(&bisection->trials), true);
    return false;
  }
  g_autoptr(GError) reason = NULL;
  if (options->goal && !find(work, &reason)) bisection->why_not_found = g_strdup(reason->message);
  return true;
}

Bisection *bisect_run(const BisectOptions *options, GError **error) {
  Trials *trials = trials_open(options, error);
  if (!trials) return NULL;
  g_autoptr(Bisection) bisection = g_new(Bisection, 1);
  *bisection = (Bisection){options, trials, trials->compiler, trials->passes,
                           .threshold = options->threshold};
  Work work = {.bisection = bisection, .lock = PTHREAD_MUTEX_INITIALIZER};
  return carry_out(&work, error) ? g_steal_pointer(&bisection) : NULL;
}

void bisection_destroy(Bisection *bisection) {
  if (bisection->trials) trials_close(bisection->trials, false);
  g_free(bisection->why_not_found);
  g_free(bisection);
}
