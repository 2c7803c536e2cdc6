#include "coreinspect/report/score.h"

#include "coreinspect/base/error.h"
#include "coreinspect/score/expectations.h"
#include "score_advice.h"
#include "variables.h"

static json_t *build_place(Builder *builder, Position position) {
  const Module *module = position.frame->site->module;
  return json_pack("{si so so so so}", "index", position_number(position), "module",
                   builder_name(builder, module ? module->name : NULL), "function",
                   builder_name(builder, position.source->function), "file",
                   builder_name(builder, position.source->file), "line",
                   json_count_or_null(position.source->line));
}

static json_t *build_frame_score(Builder *builder, const FrameScore *frame) {
  json_t *variables = json_array();
  for (guint i = 0; i < frame->variables->len; i++) {
    const VariableScore *variable = &g_array_index(frame->variables, VariableScore, i);
    json_array_append_new(variables,
                          json_pack("{so sf ss*}", "name", builder_name(builder, variable->name),
                                    "readable", score_round(variable->readable), "absent",
                                    variable->absence ? absence_code(variable->absence) : NULL));
  }
  json_t *entry = build_place(builder, frame->position);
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

static bool put_debuggability(Builder *builder, json_t *tree, const GPtrArray *stacks,
                              const char *const *module_names, GError **error) {
  const GPtrArray *modules = builder->process->modules;
  g_autoptr(Debuggability) measured =
      debuggability_measure(builder->inspector, stacks, module_names);
  if (!measured->frames->len && !measured->cut_stacks->len)
    return fail(error, "there is nothing to score: no frame is in the chosen modules");
  ScoreTally total = {0};
  g_autofree ScoreTally *by_module = g_new0(ScoreTally, modules->len + 1);
  json_t *frames = json_array();
  for (guint i = 0; i < measured->frames->len; i++) {
    const FrameScore *frame = &g_array_index(measured->frames, FrameScore, i);
    const Module *module = frame->position.frame->site->module;
    score_tally_add(&total, frame);
    score_tally_add(&by_module[module ? module->index : modules->len], frame);
    if (module) builder->is_on_stack[module->index] = true;
    json_array_append_new(frames, build_frame_score(builder, frame));
  }
  total.frames += measured->cut_stacks->len;
  json_t *rows = json_array();
  for (guint i = 0; i <= modules->len; i++) {
    if (!by_module[i].frames) continue;
    const Module *module = i < modules->len ? modules->pdata[i] : NULL;
    json_t *row = json_pack("{so}", "name", builder_name(builder, module ? module->name : NULL));
    json_object_update_new(row, build_tally(&by_module[i]));
    json_array_append_new(rows, row);
  }
  put(tree, "score", json_real(tally_score(&total)));
  put(tree, "total", build_tally(&total));
  put(tree, "modules", rows);
  put(tree, "losses", build_losses(builder, measured));
  put(tree, "frames", frames);
  return true;
}

static json_t *build_check(Builder *builder, const Annotation *annotation, const Check *check) {
  json_t *entry = json_pack("{ss so si so so ss si si so}", "command", annotation->command, "file",
                            builder_text(builder, annotation->path), "line", annotation->line,
                            "expression", builder_text(builder, annotation->expression), "expected",
                            builder_text(builder, annotation->expected), "result",
                            check_result_name(check->result), "penalty", check->penalty, "maximum",
                            check->maximum, "detail", builder_text(builder, check->detail));
  FormatOptions options = builder_format(builder, LIMITS_FOR_LOCALS);
  if (check->has_value) put_value(builder, entry, check->value, &options);
  return entry;
}

static void warn_if_elsewhere(Builder *builder, const GPtrArray *annotations, Position stop) {
  for (guint i = 0; i < annotations->len; i++)
    if (frame_is_in_file(stop.source, ((Annotation *)annotations->pdata[i])->source)) return;
  builder_warn(builder, "stop-elsewhere", "%s",
               stop.source->file ? "the stop is in no annotated file; --frame chooses another"
                                 : "the stop has no source line; was it compiled with -g?");
}

static void put_checks(Builder *builder, json_t *tree, const GPtrArray *annotations,
                       Position stop) {
  unsigned penalty = 0;
  unsigned maximum = 0;
  json_t *checks = json_array();
  for (guint i = 0; i < annotations->len; i++) {
    g_auto(Check) check = annotation_check(annotations->pdata[i], builder->inspector, stop);
    penalty += check.penalty;
    maximum += check.maximum;
    json_array_append_new(checks, build_check(builder, annotations->pdata[i], &check));
  }
  put(tree, "score", json_real(score_round(1 - (double)penalty / MAX(maximum, 1))));
  put(tree, "penalty", json_integer(penalty));
  put(tree, "maximum", json_integer(maximum));
  put(tree, "stop", build_place(builder, stop));
  put(tree, "checks", checks);
  if (stop.frame->site->module) builder->is_on_stack[stop.frame->site->module->index] = true;
  warn_if_elsewhere(builder, annotations, stop);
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

json_t *reporter_score(Builder *builder, const ScoreRequest *request, GError **error) {
  int32_t tid = builder->options->only_thread;
  const Stack *stack = builder_stack(builder, tid);
  g_autoptr(json_t) tree = json_pack("{si so}", "format", REPORT_FORMAT, "executable",
                                     builder_text(builder, process_name(builder->process)));
  if (request->annotations) {
    int64_t frame = request->frame;
    if (!reporter_check_frame(builder, tid, &frame, error)) return NULL;
    put_checks(builder, tree, request->annotations, position_at(stack, frame));
  } else {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_ptr_array_add(chosen, (void *)stack);
    if (!check_module_names(builder->process, request->modules, error) ||
        !put_debuggability(builder, tree, tid ? chosen : builder->stacks, request->modules, error))
      return NULL;
  }
  warn_about_inputs(builder);
  put(tree, "warnings", json_incref(builder->warnings));
  put_hidden(tree, builder->options->shown);
  return builder_finish(builder, g_steal_pointer(&tree));
}
