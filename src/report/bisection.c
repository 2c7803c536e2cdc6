#include "coreinspect/report/bisection.h"

#include "coreinspect/score/debuggability.h"
#include "reporter.h"

json_t *reporter_findings(Reporter *reporter, const ScoreRequest *request) {
  /* There is none if the stack has no frame of the program. */
  double score = 0;
  json_t *details = reporter_score(reporter, request, &score, NULL);
  json_object_del(details, "warnings");
  g_autoptr(json_t) report = reporter_cause(reporter);
  return json_pack("{ss sO? so? so?}", "signature", analysis_signature(reporter->analysis)->id,
                   "summary", json_object_get(json_object_get(report, "crash"), "summary"), "score",
                   details ? json_real(score) : NULL, "details", details);
}

static const Pass *pass_at(const Bisection *bisection, unsigned limit) {
  return &g_array_index(bisection->passes, Pass, limit - 1);
}

static json_t *build_pass(Reporter *reporter, const Bisection *bisection, unsigned limit) {
  if (!limit) return json_null();
  const Pass *pass = pass_at(bisection, limit);
  return json_pack(
      "{si so so so ss si}", "number", pass->number, "name", reporter_text(reporter, pass->name),
      "file", reporter_text(reporter, bisection->options->command->sources->pdata[pass->file]),
      "function", reporter_text(reporter, pass->function), "kind", pass->kind, "limit", limit);
}

static json_t *finding(const Outcome *outcome, const char *key) {
  json_t *value = json_object_get(outcome->findings, key);
  return value ? json_incref(value) : json_null();
}

static json_t *build_outcome(Reporter *reporter, const Bisection *bisection, unsigned limit,
                             bool with_details) {
  const Outcome *outcome = bisection_outcome(bisection, limit);
  g_autofree char *description = outcome_describe(outcome);
  json_t *entry =
      json_pack("{si ss so so so}", "limit", limit, "ending", ending_name(outcome->ending),
                "description", reporter_text(reporter, description), "signature",
                finding(outcome, "signature"), "score", finding(outcome, "score"));
  if (with_details) put(entry, "details", finding(outcome, "details"));
  return entry;
}

static bool is_same_state(const Outcome *a, const Outcome *b) {
  const json_t *left = json_object_get(a->findings, "details");
  const json_t *right = json_object_get(b->findings, "details");
  return outcomes_are_alike(a, b) && a->code == b->code &&
         (left == right || json_equal(left, right));
}

/* A change of score is charged to the last pass that ran, across any limits without a score. */
static json_t *build_steps(Reporter *reporter, const Bisection *bisection) {
  json_t *steps = json_array();
  double previous = -1;
  for (unsigned limit = 0; limit <= bisection->passes->len; limit++) {
    const Outcome *outcome = bisection_outcome(bisection, limit);
    bool has_changed = !limit || !is_same_state(outcome, bisection_outcome(bisection, limit - 1));
    double score = 0;
    bool has_score = outcome_score(outcome, &score);
    json_t *step = build_outcome(reporter, bisection, limit, has_changed);
    put(step, "pass", build_pass(reporter, bisection, limit));
    put(step, "change", json_real(has_score && previous >= 0 ? score_round(score - previous) : 0));
    put(step, "state_changed", json_boolean(has_changed));
    json_array_append_new(steps, step);
    if (has_score) previous = score;
  }
  return steps;
}

static json_t *build_sources(Reporter *reporter, const Bisection *bisection) {
  const GPtrArray *sources = bisection->options->command->sources;
  json_t *list = json_array();
  for (unsigned i = 0, limit = 0; i < sources->len; i++) {
    unsigned first = limit;
    while (limit < bisection->passes->len && pass_at(bisection, limit + 1)->file == i) limit++;
    json_array_append_new(
        list, json_pack("{so si}", "file", reporter_text(reporter, sources->pdata[i]), "passes",
                        limit - first));
  }
  return list;
}

static json_t *build_sweep_warnings(Reporter *reporter, const Bisection *bisection) {
  unsigned unbuilt = 0;
  for (unsigned limit = 0; bisection->options->sweeps && limit < bisection->passes->len; limit++)
    unbuilt += bisection_outcome(bisection, limit)->ending == RUN_NOT_BUILT;
  g_autofree char *message = g_strdup_printf(
      "%u limits do not build; what their passes change is charged to the next limit that does",
      unbuilt);
  json_t *warnings = json_array();
  if (unbuilt)
    json_array_append_new(warnings, build_warning(reporter, "limits-not-built", message));
  if (bisection->why_not_found)
    json_array_append_new(warnings,
                          build_warning(reporter, "pass-not-found", bisection->why_not_found));
  return warnings;
}

json_t *report_bisection(const Bisection *bisection, unsigned shown) {
  static const char *const goals[] = {[FIND_CRASH] = "crash", [FIND_SCORE] = "score"};
  const BisectOptions *options = bisection->options;
  Reporter reporter = {.options = &(AnalysisOptions){.shown = shown}};
  json_t *tree = json_pack("{si so so so ss? si so si so}", "format", REPORT_FORMAT, "name",
                           reporter_text(&reporter, options->name), "directory",
                           reporter_text(&reporter, options->directory), "compiler",
                           reporter_text(&reporter, bisection->compiler), "find",
                           goals[options->goal], "pass_count", bisection->passes->len, "sources",
                           build_sources(&reporter, bisection), "runs", options->runs, "pass",
                           build_pass(&reporter, bisection, bisection->found));
  if (bisection->found) {
    put(tree, "before", build_outcome(&reporter, bisection, bisection->found - 1, true));
    put(tree, "after", build_outcome(&reporter, bisection, bisection->found, true));
  }
  if (bisection->found && options->goal == FIND_SCORE)
    put(tree, "threshold", json_real(bisection->threshold));
  put(tree, "warnings", build_sweep_warnings(&reporter, bisection));
  put(tree, "all_passes", build_outcome(&reporter, bisection, bisection->passes->len, false));
  if (options->sweeps) put(tree, "steps", build_steps(&reporter, bisection));
  reporter_finish(&reporter, tree);
  g_clear_pointer(&reporter.masker, masker_destroy);
  return tree;
}
