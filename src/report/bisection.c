#include "coreinspect/report/bisection.h"

#include "builder.h"
#include "coreinspect/score/debuggability.h"

json_t *reporter_findings(Builder *builder, const ScoreRequest *request) {
  /* There is none if the stack has no frame of the program. */
  json_t *details = reporter_score(builder, request, NULL);
  json_object_del(details, "warnings");
  g_autoptr(json_t) report = reporter_cause(builder);
  return json_pack("{sO? sO? sO? so?}", "signature",
                   json_object_get(json_object_get(report, "signature"), "id"), "summary",
                   json_object_get(json_object_get(report, "crash"), "summary"), "score",
                   json_object_get(details, "score"), "details", details);
}

static const Pass *pass_at(const Bisection *bisection, unsigned limit) {
  return &g_array_index(bisection->passes, Pass, limit - 1);
}

static json_t *build_pass(Builder *builder, const Bisection *bisection, unsigned limit) {
  if (!limit) return json_null();
  const Pass *pass = pass_at(bisection, limit);
  return json_pack(
      "{si so so so ss si}", "number", pass->number, "name", builder_text(builder, pass->name),
      "file", builder_text(builder, bisection->options->command->sources->pdata[pass->file]),
      "function", builder_text(builder, pass->function), "kind", pass->kind, "limit", limit);
}

static json_t *finding(const Outcome *outcome, const char *key) {
  json_t *value = json_object_get(outcome->findings, key);
  return value ? json_incref(value) : json_null();
}

static json_t *build_outcome(Builder *builder, const Bisection *bisection, unsigned limit,
                             bool with_details) {
  const Outcome *outcome = bisection_outcome(bisection, limit);
  g_autofree char *description = outcome_describe(outcome);
  json_t *entry =
      json_pack("{si ss so so so}", "limit", limit, "ending", ending_name(outcome->ending),
                "description", builder_text(builder, description), "signature",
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
static json_t *build_steps(Builder *builder, const Bisection *bisection) {
  json_t *steps = json_array();
  double previous = -1;
  for (unsigned limit = 0; limit <= bisection->passes->len; limit++) {
    const Outcome *outcome = bisection_outcome(bisection, limit);
    bool has_changed = !limit || !is_same_state(outcome, bisection_outcome(bisection, limit - 1));
    double score = 0;
    bool has_score = outcome_score(outcome, &score);
    json_t *step = build_outcome(builder, bisection, limit, has_changed);
    put(step, "pass", build_pass(builder, bisection, limit));
    put(step, "change", json_real(has_score && previous >= 0 ? score_round(score - previous) : 0));
    put(step, "state_changed", json_boolean(has_changed));
    json_array_append_new(steps, step);
    if (has_score) previous = score;
  }
  return steps;
}

static json_t *build_sources(Builder *builder, const Bisection *bisection) {
  const GPtrArray *sources = bisection->options->command->sources;
  json_t *list = json_array();
  for (unsigned i = 0, limit = 0; i < sources->len; i++) {
    unsigned first = limit;
    while (limit < bisection->passes->len && pass_at(bisection, limit + 1)->file == i) limit++;
    json_array_append_new(
        list, json_pack("{so si}", "file", builder_text(builder, sources->pdata[i]), "passes",
                        limit - first));
  }
  return list;
}

static json_t *build_warnings(Builder *builder, const Bisection *bisection) {
  unsigned unbuilt = 0;
  for (unsigned limit = 0; bisection->options->sweeps && limit < bisection->passes->len; limit++)
    unbuilt += bisection_outcome(bisection, limit)->ending == RUN_NOT_BUILT;
  builder->warnings = json_array();
  if (unbuilt)
    builder_warn(
        builder, "limits-not-built",
        "%u limits do not build; what their passes change is charged to the next limit that does",
        unbuilt);
  if (bisection->why_not_found)
    builder_warn(builder, "pass-not-found", "%s", bisection->why_not_found);
  return builder->warnings;
}

json_t *report_bisection(const Bisection *bisection, const ReportOptions *report_options) {
  static const char *const goals[] = {[FIND_CRASH] = "crash", [FIND_SCORE] = "score"};
  const BisectOptions *options = bisection->options;
  Builder builder = {.options = report_options};
  json_t *tree =
      json_pack("{si so so so ss? si so si so}", "format", REPORT_FORMAT, "name",
                builder_text(&builder, options->name), "directory",
                builder_text(&builder, options->directory), "compiler",
                builder_text(&builder, bisection->compiler), "find", goals[options->goal],
                "pass_count", bisection->passes->len, "sources", build_sources(&builder, bisection),
                "runs", options->runs, "pass", build_pass(&builder, bisection, bisection->found));
  if (bisection->found) {
    put(tree, "before", build_outcome(&builder, bisection, bisection->found - 1, true));
    put(tree, "after", build_outcome(&builder, bisection, bisection->found, true));
  }
  if (bisection->found && options->goal == FIND_SCORE)
    put(tree, "threshold", json_real(bisection->threshold));
  put(tree, "warnings", build_warnings(&builder, bisection));
  put(tree, "all_passes", build_outcome(&builder, bisection, bisection->passes->len, false));
  if (options->sweeps) put(tree, "steps", build_steps(&builder, bisection));
  builder_finish(&builder, tree);
  g_clear_pointer(&builder.masker, masker_destroy);
  return tree;
}
