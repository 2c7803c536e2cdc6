#include "coreinspect/report/score.h"

#include "coreinspect/base/error.h"
#include "coreinspect/score/debuggability.h"
#include "coreinspect/score/expectations.h"
#include "reporter.h"

static json_t *build_place(Reporter *reporter, Position position) {
  const Module *module = position.frame->site->module;
  json_t *entry = json_pack("{si so}", "index", position_number(position), "module",
                            reporter_name(reporter, module ? module->name : NULL));
  put_place(reporter, entry, position.source);
  return entry;
}

static json_t *build_frame_score(Reporter *reporter, const FrameScore *frame) {
  json_t *variables = json_array();
  FOR_EACH_ELEMENT (const VariableScore, variable, frame->variables)
    json_array_append_new(variables,
                          json_pack("{so sf ss*}", "name", reporter_name(reporter, variable->name),
                                    "readable", score_round(variable->readable), "absent",
                                    variable->absence ? absence_code(variable->absence) : NULL));
  json_t *entry = build_place(reporter, frame->position);
  put(entry, "score", json_real(score_round(frame->score)));
  put(entry, "variables", variables);
  if (frame->gap) put(entry, "variables_unknown", json_true());
  return entry;
}

static json_t *build_tally(const ScoreTally *tally) {
  return json_pack("{sf si si si si si si}", "score", tally_score(tally), "frames", tally->frames,
                   "named", tally->named, "with_line", tally->with_line, "variables",
                   tally->variables, "readable", tally->readable, "partly_readable",
                   tally->partly_readable);
}

static json_t *build_losses(Reporter *reporter, const Debuggability *measured,
                            unsigned frame_count) {
  g_autoptr(GArray) losses = debuggability_losses(measured);
  json_t *list = json_array();
  FOR_EACH_ELEMENT (const Loss, loss, losses) {
    g_autofree char *advice = loss_advice(loss);
    json_array_append_new(
        list, json_pack("{so ss si ss sf so}", "module",
                        reporter_name(reporter, loss->module ? loss->module->name : NULL), "reason",
                        loss->reason, "count", loss->count, "unit", loss->unit, "cost",
                        score_round(loss->points / frame_count), "advice",
                        reporter_text(reporter, advice)));
  }
  return list;
}

static bool put_debuggability(Reporter *reporter, json_t *tree, double *score,
                              const char *const *module_names, GError **error) {
  const GPtrArray *modules = reporter->process->modules;
  g_autoptr(Debuggability) measured = debuggability_measure(
      reporter->inspector, analysis_facts(reporter->analysis)->stacks, module_names);
  if (!measured->frames->len && !measured->cut_stacks->len)
    return fail(error, "there is nothing to score: no frame is in the chosen modules");
  ScoreTally total = {0};
  g_autofree ScoreTally *by_module = g_new0(ScoreTally, modules->len + 1);
  json_t *frames = json_array();
  FOR_EACH_ELEMENT (const FrameScore, frame, measured->frames) {
    const Module *module = frame->position.frame->site->module;
    score_tally_add(&total, frame);
    score_tally_add(&by_module[module ? module->index : modules->len], frame);
    json_array_append_new(frames, build_frame_score(reporter, frame));
  }
  total.frames += measured->cut_stacks->len;
  json_t *rows = json_array();
  for (guint i = 0; i <= modules->len; i++) {
    if (!by_module[i].frames) continue;
    const Module *module = i < modules->len ? modules->pdata[i] : NULL;
    json_t *row = json_pack("{so}", "name", reporter_name(reporter, module ? module->name : NULL));
    json_object_update_new(row, build_tally(&by_module[i]));
    json_array_append_new(rows, row);
  }
  put(tree, "score", json_real(*score = tally_score(&total)));
  put(tree, "total", build_tally(&total));
  put(tree, "modules", rows);
  put(tree, "losses", build_losses(reporter, measured, total.frames));
  put(tree, "frames", frames);
  return true;
}

static json_t *build_check(Reporter *reporter, const Annotation *annotation, const Check *check) {
  json_t *entry = json_pack("{ss so si so so ss si si so}", "command", annotation->command, "file",
                            reporter_text(reporter, annotation->path), "line", annotation->line,
                            "expression", reporter_text(reporter, annotation->expression),
                            "expected", reporter_text(reporter, annotation->expected), "result",
                            check_result_name(check->result), "penalty", check->penalty, "maximum",
                            check->maximum, "detail", reporter_text(reporter, check->detail));
  FormatOptions options = analysis_format(reporter->analysis, LIMITS_FOR_LOCALS);
  if (check->has_value) put_value(reporter, entry, check->value, &options);
  return entry;
}

static void warn_if_elsewhere(Reporter *reporter, const GPtrArray *annotations, Position stop) {
  for (guint i = 0; i < annotations->len; i++)
    if (frame_is_in_file(stop.source, ((Annotation *)annotations->pdata[i])->source)) return;
  analysis_warn(reporter->analysis, WARNING_STOP_ELSEWHERE, "%s",
                stop.source->file ? "the stop is in no annotated file; --frame chooses another"
                                  : "the stop has no source line; was it compiled with -g?");
}

static double put_checks(Reporter *reporter, json_t *tree, const GPtrArray *annotations,
                         Position stop) {
  unsigned penalty = 0;
  unsigned maximum = 0;
  json_t *checks = json_array();
  for (guint i = 0; i < annotations->len; i++) {
    g_auto(Check) check = annotation_check(annotations->pdata[i], reporter->inspector, stop);
    penalty += check.penalty;
    maximum += check.maximum;
    json_array_append_new(checks, build_check(reporter, annotations->pdata[i], &check));
  }
  double score = score_round(1 - (double)penalty / MAX(maximum, 1));
  put(tree, "score", json_real(score));
  put(tree, "penalty", json_integer(penalty));
  put(tree, "maximum", json_integer(maximum));
  put(tree, "stop", build_place(reporter, stop));
  put(tree, "checks", checks);
  warn_if_elsewhere(reporter, annotations, stop);
  return score;
}

static bool check_module_names(const Process *process, const char *const *names, GError **error) {
  for (; names && *names; names++) {
    bool is_known = false;
    for (guint i = 0; i < process->modules->len; i++)
      is_known |= strcmp(((Module *)process->modules->pdata[i])->name, *names) == 0;
    if (!is_known)
      return fail(error, "the core has no module %s; `coreinspect modules` lists them", *names);
  }
  return true;
}

json_t *reporter_score(Reporter *reporter, const ScoreRequest *request, double *score,
                       GError **error) {
  int32_t tid = reporter->options->only_thread;
  analysis_limit_threads(
      reporter->analysis,
      request->annotations || tid || request->is_of_one_thread ? ONE_THREAD : ALL_THREADS);
  Focus stop;
  if (request->annotations &&
      !analysis_focus(reporter->analysis, tid, request->frame, &stop, error))
    return NULL;
  if (request->annotations && focus_frame(stop).runtime) {
    (void)fail(error, "--frame must be a native frame");
    return NULL;
  }
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(reporter->inspector));
  g_autoptr(json_t) tree = json_pack("{si so}", "format", REPORT_FORMAT, "executable",
                                     reporter_text(reporter, process_name(reporter->process)));
  if (request->annotations)
    *score = put_checks(reporter, tree, request->annotations, focus_frame(stop).position);
  else if (!check_module_names(reporter->process, request->modules, error) ||
           !put_debuggability(reporter, tree, score, request->modules, error))
    return NULL;
  put(tree, "warnings", build_warnings(reporter));
  put_hidden(tree, reporter->options->shown);
  return reporter_finish(reporter, g_steal_pointer(&tree));
}
