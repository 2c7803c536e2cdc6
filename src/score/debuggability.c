#include "coreinspect/score/debuggability.h"

#include "coreinspect/debuginfo/compilation.h"

enum { MAX_PARTS = 4096, MAX_NESTING = 16 };

typedef struct {
  Inspector *inspector;
  unsigned parts, readable;
  unsigned steps;
  Absence absence;
} PartCount;

static void count_part(PartCount *count, Absence absence) {
  count->parts++;
  count->readable += !absence;
  if (absence) count->absence = absence;
}

static Absence read_both_ends(Inspector *inspector, Value value) {
  uint8_t byte = 0;
  uint64_t size = type_size(value.type);
  if (value.absence || value.form == VALUE_POINTS_TO || size == 0) return value.absence;
  Absence absence = value_read(inspector, value, 0, &byte, 1);
  return absence || size == SIZE_UNKNOWN ? absence
                                         : value_read(inspector, value, size - 1, &byte, 1);
}

/* Optimization splits aggregates and keeps some members. Padding is no loss. */
static void count_parts(PartCount *count, Value value, unsigned nesting) {
  if (++count->steps > MAX_PARTS) return;
  bool is_split = !value.absence && value.known && nesting < MAX_NESTING;
  TypeKind kind = is_split ? type_kind(value.type) : TYPE_VOID;
  uint64_t bits = 0;
  if (kind == TYPE_STRUCT) {
    size_t member_count = 0;
    const Member *members = type_members(value.type, &member_count);
    for (size_t i = 0; i < member_count; i++) {
      Value member = value_of_member(count->inspector, value, &members[i]);
      if (members[i].bit_size)
        count_part(count, value_integer(count->inspector, member, &bits));
      else
        count_parts(count, member, nesting + 1);
    }
  } else if (kind == TYPE_ARRAY) {
    Type *element = type_target(value.type);
    for (uint64_t i = 0; i < MIN(type_array_length(value.type), MAX_PARTS); i++)
      count_parts(count, value_part(value, i * type_size(element), element), nesting + 1);
  } else {
    count_part(count, value.absence ? value.absence : read_both_ends(count->inspector, value));
  }
}

static void score_variables(Inspector *inspector, FrameScore *frame) {
  FOR_EACH_VARIABLE (variable, frame->position.source->scope, VARIABLES_ALL) {
    Value value = value_of_variable(inspector, frame->position, variable);
    if (value.absence == ABSENT_NOT_INITIALIZED) continue;
    PartCount parts = {.inspector = inspector};
    count_parts(&parts, value, 0);
    VariableScore score = {variable_name(variable),
                           parts.parts ? (double)parts.readable / parts.parts : 1, parts.absence};
    g_array_append_val(frame->variables, score);
  }
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const VariableScore *)a)->name, ((const VariableScore *)b)->name);
}

static FrameScore score_frame(Inspector *inspector, Position position) {
  const SourceFrame *source = position.source;
  const Module *module = position.frame->site->module;
  FrameScore frame = {position, .variables = g_array_new(FALSE, FALSE, sizeof(VariableScore))};
  if (source->scope) {
    Compilation compilation = scope_compilation(source->scope);
    frame.producer = compilation.producer;
    score_variables(inspector, &frame);
    /* Passes reorder them, which is no change of what can be read. */
    g_array_sort(frame.variables, compare_names);
    if (compilation.has_only_lines && !frame.variables->len) frame.gap = GAP_ONLY_LINES;
  } else {
    frame.gap = !module         ? GAP_NO_MODULE
                : source->line  ? GAP_ONLY_LINES
                : !module->file ? GAP_NO_FILE
                                : GAP_NO_DEBUG_INFO;
  }
  double readable = 0;
  FOR_EACH_ELEMENT (const VariableScore, variable, frame.variables) readable += variable->readable;
  double share = frame.variables->len ? readable / frame.variables->len : frame.gap == GAP_NONE;
  frame.score = (source->function ? WEIGHT_OF_NAME : 0) + (source->line ? WEIGHT_OF_LINE : 0) +
                share * WEIGHT_OF_VARIABLES;
  return frame;
}

/* How many frames there are up to `main`, or up to the function that a thread was started with. */
static guint count_without_start_up(const Stack *stack) {
  for (guint count = stack->frames->len; count > 0; count--) {
    if (g_strcmp0(frame_name(stack_frame(stack, count - 1)), "main") == 0) return count;
  }
  if (stack->end != END_OUTERMOST) return stack->frames->len;
  guint count = stack->frames->len - 1;
  while (count > 0 && frame_is_of_libc(stack_frame(stack, count - 1))) count--;
  return count ? count : stack->frames->len;
}

static bool counts(const Frame *frame, const char *const *module_names) {
  const Site *site = frame->site;
  /* The target of a wild call is no code, and no compiler flag would give it a name. */
  if (frame->is_signal_stub || (!site->is_executable && frame_was_interrupted(frame))) return false;
  return !module_names || (site->module && g_strv_contains(module_names, site->module->name));
}

static void clear_frame(void *frame) { g_array_unref(((FrameScore *)frame)->variables); }

Debuggability *debuggability_measure(Inspector *inspector, const GPtrArray *stacks,
                                     const char *const *module_names) {
  Debuggability *result = g_new(Debuggability, 1);
  *result = (Debuggability){g_array_new(FALSE, FALSE, sizeof(FrameScore)), g_ptr_array_new()};
  g_array_set_clear_func(result->frames, clear_frame);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) cut_at = g_hash_table_new(NULL, NULL);
  FOR_EACH_POINTER (Stack, stack, stacks) {
    guint count = count_without_start_up(stack);
    for (guint j = 0; j < count; j++) {
      const Frame *frame = stack_frame(stack, j);
      if (!counts(frame, module_names) || !g_hash_table_add(seen, frame->site)) continue;
      for (unsigned k = 0; k < frame->site->frame_count; k++) {
        FrameScore score =
            score_frame(inspector, (Position){stack, frame, &frame->site->frames[k]});
        g_array_append_val(result->frames, score);
      }
    }
    if (stack->end != END_OUTERMOST && count == stack->frames->len &&
        g_hash_table_add(cut_at, stack_frame(stack, count - 1)->site))
      g_ptr_array_add(result->cut_stacks, stack);
  }
  return result;
}

void debuggability_destroy(Debuggability *debuggability) {
  g_array_unref(debuggability->frames);
  g_ptr_array_unref(debuggability->cut_stacks);
  g_free(debuggability);
}

void score_tally_add(ScoreTally *tally, const FrameScore *frame) {
  tally->frames++;
  tally->named += frame->position.source->function != NULL;
  tally->with_line += frame->position.source->line != 0;
  tally->points += frame->score;
  FOR_EACH_ELEMENT (const VariableScore, variable, frame->variables) {
    tally->variables++;
    tally->readable += !variable->absence;
    tally->partly_readable += variable->absence && variable->readable > 0;
  }
}
