#include "coreinspect/analysis/folds.h"

#include "coreinspect/debuginfo/cfi.h"
#include "coreinspect/debuginfo/demangle.h"
#include "idle.h"
#include "recursion.h"

enum { FEWEST_IN_THE_MIDDLE = 3 };

/* The numbers of the frames that a section stands for. */
static Range find_explained(Analysis *analysis, const Stack *stack) {
  Range range = {0, 0};
  if (frameworks_explain_frames(analysis->frameworks)) analysis_sections(analysis);
  FOR_EACH_POINTER (const ReportSection, section, analysis->explaining_sections) {
    if (section->stack != stack) continue;
    FOR_EACH_POINTER (const Row, row, section->rows)
      if (row->frame >= 0)
        range = (Range){range.end ? MIN(range.start, (uint64_t)row->frame) : (uint64_t)row->frame,
                        MAX(range.end, (uint64_t)row->frame + 1)};
  }
  return range;
}

static bool is_foldable(const Analysis *analysis, Range explained, LogicalFrame frame) {
  const Cause *cause = analysis->cause;
  Position position = frame.position;
  /* A fault in memcpy is worth its line, and so is the place where a signal arrived. */
  if (frame.runtime || (position.stack == cause->stack && cause->has_address &&
                        position_number(position) == cause->origin))
    return false;
  if (range_contains(explained, position_number(position)) &&
      frameworks_have_module(analysis->frameworks, position.frame->site->module))
    return true;
  /* _start has no name in a stripped program. */
  const CfiRow *row = position.frame->site->row;
  if (!position.source->function && row && cfi_row_is_outermost(row)) return true;
  return !position.frame->is_signal_stub && position.frame->site->module &&
         position.frame->found_by != FOUND_BY_SCAN &&
         frame_is_plumbing(&analysis->facts.classifier, position);
}

/* If only the runtime's frames follow it, the program's own was left by a tail call. */
static bool is_fault_in_runtime(const Analysis *analysis, LogicalFrame frame) {
  return !frame.runtime && frame.position.stack == analysis->cause->stack &&
         position_number(frame.position) == analysis->cause->origin &&
         frame_is_plumbing(&analysis->facts.classifier, frame.position);
}

static void add_runtime_folds(const Analysis *analysis, FrameList list, Range explained,
                              uint32_t start, uint32_t end, GArray *folds) {
  for (uint32_t first = start, count = 0; first < end; first += MAX(count, 1)) {
    LogicalFrame frame = frame_list_at(list, first);
    uint32_t number = frame.runtime ? 0 : position_number(frame.position);
    for (count = 0; first + count < end; count++) {
      frame = frame_list_at(list, first + count);
      if (!is_foldable(analysis, explained, frame) ||
          position_number(frame.position) != number + count)
        break;
    }
    bool is_whole = count && count == stack_depth(list.stack);
    if (!count || (is_whole && !is_in_scheduler(analysis, list.stack))) continue;
    bool is_outermost = number + count == stack_depth(list.stack);
    if (is_outermost && first && is_fault_in_runtime(analysis, frame_list_at(list, first - 1)))
      continue;
    Fold fold = {is_outermost && !is_whole && list.stack->end == END_OUTERMOST ? FOLD_START_UP
                                                                               : FOLD_RUNTIME,
                 first, first + count, 0};
    if (count >= FEWEST_IN_THE_MIDDLE || is_outermost || !number ||
        position_at(list.stack, number - 1).frame->is_signal_stub)
      g_array_append_val(folds, fold);
  }
}

/* A recursion is sought among real calls, so that a fold never parts one from its inlined frames.
 * `starts` gets the index of each, unless the stack has them. */
static GArray *repetitions_in(FrameList list, GArray *starts) {
  guint count = list.frames ? 0 : list.stack->frames->len;
  g_autofree const void **places = g_new(const void *, list.frames ? list.frames->len : count);
  for (guint i = 0; i < count; i++) places[i] = stack_frame(list.stack, i)->site;
  for (uint32_t i = 0; list.frames && i < list.frames->len; i++) {
    LogicalFrame frame = frame_list_at(list, i);
    if (!frame.runtime && frame.position.source != frame.position.frame->site->frames) continue;
    places[count++] = frame.position.source;
    g_array_append_val(starts, i);
  }
  return find_repetitions(places, count);
}

static uint32_t start_of(FrameList list, const GArray *starts, guint call) {
  return list.frames ? g_array_index(starts, uint32_t, call)
                     : stack_frame(list.stack, call)->number;
}

GArray *analysis_folds(Analysis *analysis, FrameList list) {
  GArray *folds = g_array_new(FALSE, FALSE, sizeof(Fold));
  if (analysis->options->no_fold || !frame_list_length(list)) return folds;
  analysis_cause(analysis);
  g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  g_autoptr(GArray) repetitions = repetitions_in(list, starts);
  Range explained = find_explained(analysis, list.stack);
  uint32_t next = 0;
  FOR_EACH_ELEMENT (const Repetition, run, repetitions) {
    Fold fold = {run->period ? FOLD_RECURSION : FOLD_DEPTH, start_of(list, starts, run->first),
                 start_of(list, starts, run->end), 0};
    fold.period = fold.first - start_of(list, starts, run->first - run->period);
    /* The turn that the fold refers to is displayed in full. */
    add_runtime_folds(analysis, list, explained, next, fold.first - fold.period, folds);
    g_array_append_val(folds, fold);
    next = fold.end;
  }
  add_runtime_folds(analysis, list, explained, next, frame_list_length(list), folds);
  return folds;
}

GArray *analysis_displayed_frames(const Analysis *analysis, const LogicalThread *thread) {
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(LogicalFrame));
  const Cause *cause = analysis->cause;
  for (uint32_t i = 0; i < frame_list_length(thread->list); i++) {
    LogicalFrame frame = frame_list_at(thread->list, i);
    /* The code between the languages keeps its line if it is the one to blame. */
    bool is_blamed = frame.roles == ROLE_REPLACED && cause && cause->thread == thread &&
                     position_number(frame.position) == cause->blamed;
    if (analysis->options->no_fold || !(frame.roles & ROLE_REPLACED) || is_blamed)
      g_array_append_val(frames, frame);
  }
  return frames;
}

static int compare_by_count(const void *a, const void *b, void *counts) {
  const char *const *names[] = {a, b};
  guint left = GPOINTER_TO_UINT(g_hash_table_lookup(counts, *names[0]));
  guint right = GPOINTER_TO_UINT(g_hash_table_lookup(counts, *names[1]));
  return left != right ? (left < right) - (left > right) : strcmp(*names[0], *names[1]);
}

GPtrArray *fold_functions(const Stack *stack, const Fold *fold) {
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  GPtrArray *names = g_ptr_array_new();
  for (const Frame *frame = stack_frame_numbered(stack, fold->first); frame->number < fold->end;
       frame++) {
    void *name = (void *)frame_name(frame);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name));
    if (name && !count) g_ptr_array_add(names, name);
    g_hash_table_insert(counts, name, GUINT_TO_POINTER(count + 1));
  }
  g_ptr_array_sort_with_data(names, compare_by_count, counts);
  return names;
}

char *frame_public_name(Position position) {
  const Site *site = position.frame->site;
  const char *own = position.source->function;
  Symbol symbol;
  return own && own[0] == '_' && position.source == site_outermost(site) &&
                 module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol) &&
                 symbol.is_exported
             ? demangle_symbol(symbol.name)
             : g_strdup(own);
}
