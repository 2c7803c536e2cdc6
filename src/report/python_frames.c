/* The native and the Python stack as one. "frames" stays what a native debugger shows. */
#include "frames.h"
#include "python.h"
#include "recursion.h"
#include "source.h"
#include "variables.h"

typedef struct {
  Builder *builder;
  const PythonThread *thread;
  const GArray *woven; /* WovenFrame */
  json_t *entries;
} Weaver;

static json_t *build_locals(Builder *builder, const PythonFrame *frame) {
  FormatOptions options = builder_format(builder, LIMITS_FOR_LOCALS);
  g_autoptr(GArray) locals = python_locals(builder->python, frame, &options);
  json_t *list = json_array();
  for (guint i = 0; i < locals->len; i++) {
    const PythonLocal *local = &g_array_index(locals, PythonLocal, i);
    json_t *entry = json_object();
    put(entry, "name", builder_text(builder, local->name));
    put(entry, "type", builder_text(builder, local->type));
    if (local->absence)
      put(entry, "absent", builder_name(builder, absence_code(local->absence)));
    else
      put(entry, "value", builder_text(builder, local->value));
    json_array_append_new(list, entry);
  }
  return list;
}

json_t *build_python_site(Builder *builder, const PythonSite *site) {
  json_t *entry = json_object();
  put(entry, "function", builder_name(builder, site->function));
  put(entry, "file", builder_name(builder, site->file));
  put(entry, "line", json_count_or_null(site->span.line));
  put(entry, "column", json_count_or_null((int64_t)site->span.column + 1));
  return entry;
}

static json_t *build_python_frame(Builder *builder, const Stack *stack, const PythonFrame *frame) {
  const PythonSite *site = frame->site;
  const Frame *native = stack_frame(stack, frame->native);
  json_t *entry = build_python_site(builder, site);
  put(entry, "language", builder_name(builder, "python"));
  put(entry, "run_by", json_integer(native->number + native->site->frame_count - 1));
  SourceSpan span = python_source_span(site);
  if (python_source_fits(builder, site)) put(entry, "source", build_source(builder, &span, 0, 0));
  if (builder->options->locals) put(entry, "locals", build_locals(builder, frame));
  return entry;
}

static const Frame *native_at(const Weaver *weaver, guint index) {
  WovenFrame woven = g_array_index(weaver->woven, WovenFrame, index);
  return woven.is_python ? NULL : stack_frame(weaver->thread->stack, woven.index);
}

static const PythonFrame *python_at(const Weaver *weaver, guint index) {
  return &g_array_index(weaver->thread->frames, PythonFrame,
                        g_array_index(weaver->woven, WovenFrame, index).index);
}

static void append_numbered(const Weaver *weaver, uint32_t first, uint32_t end) {
  Builder *builder = weaver->builder;
  for (uint32_t number = first; number < end; number++)
    json_array_append_new(
        weaver->entries,
        build_frame(builder, position_at(weaver->thread->stack, number), builder->options->locals));
}

static void append_native(const Weaver *weaver, uint32_t first, uint32_t end, bool folds_runtime) {
  g_autoptr(json_t) folds = json_array();
  if (folds_runtime) add_runtime_folds(weaver->builder, weaver->thread->stack, first, end, folds);
  for (size_t i = 0; i < json_array_size(folds); i++) {
    json_t *fold = json_array_get(folds, i);
    uint32_t start = json_integer_value(json_object_get(fold, "first"));
    append_numbered(weaver, first, start);
    json_array_append(weaver->entries, fold);
    first = start + json_integer_value(json_object_get(fold, "count"));
  }
  append_numbered(weaver, first, end);
}

static void append_frames(const Weaver *weaver, guint first, guint end, bool folds_runtime) {
  for (guint i = first; i < end; i++) {
    const Frame *inner = native_at(weaver, i);
    if (!inner) {
      json_array_append_new(
          weaver->entries,
          build_python_frame(weaver->builder, weaver->thread->stack, python_at(weaver, i)));
      continue;
    }
    const Frame *outer = inner;
    for (; i + 1 < end && native_at(weaver, i + 1) == outer + 1; i++) outer++;
    append_native(weaver, inner->number, outer->number + outer->site->frame_count, folds_runtime);
  }
}

/* With inlined calls, as they would be displayed. */
static json_t *count_frames(const Weaver *weaver, guint first, guint end) {
  json_int_t count = 0;
  for (guint i = first; i < end; i++)
    count += native_at(weaver, i) ? native_at(weaver, i)->site->frame_count : 1;
  return json_integer(count);
}

static json_t *build_fold(const Weaver *weaver, const Repetition *fold) {
  json_t *entry = json_object();
  put(entry, "kind", json_string(fold->period ? "recursion" : "depth"));
  put(entry, "count", count_frames(weaver, fold->first, fold->end));
  if (fold->period)
    put(entry, "period", count_frames(weaver, fold->first - fold->period, fold->first));
  return entry;
}

static GArray *repetitions_in(const Weaver *weaver) {
  g_autofree const void **sites = g_new(const void *, weaver->woven->len);
  for (guint i = 0; i < weaver->woven->len; i++)
    sites[i] = native_at(weaver, i) ? (const void *)native_at(weaver, i)->site
                                    : python_at(weaver, i)->site;
  return find_repetitions(sites, weaver->woven->len);
}

void put_woven_stack(Builder *builder, json_t *thread, const Stack *stack) {
  const PythonThread *python = python_thread(builder->python, stack);
  if (!python || !python->is_woven) return;
  bool no_fold = builder->options->no_fold;
  g_autoptr(GArray) woven = python_weave(builder->python, python, no_fold);
  Weaver weaver = {builder, python, woven, json_array()};
  g_autoptr(GArray) folds = no_fold ? NULL : repetitions_in(&weaver);
  guint next = 0;
  for (guint i = 0; folds && i < folds->len; i++) {
    const Repetition *fold = &g_array_index(folds, Repetition, i);
    /* The turn that the fold refers to is displayed in full. */
    append_frames(&weaver, next, fold->first - fold->period, true);
    append_frames(&weaver, fold->first - fold->period, fold->first, false);
    json_array_append_new(weaver.entries, build_fold(&weaver, fold));
    next = fold->end;
  }
  append_frames(&weaver, next, woven->len, !no_fold);
  put(thread, "woven", weaver.entries);
}
