/* The built-ins and operators that concern a runtime's objects and frames. */
#include "call.h"
#include "coreinspect/debuginfo/spelling.h"

static Value call_object(const Call *call) {
  if (value_is_object(call->first)) return call->first;
  uint64_t address = 0;
  Value found;
  if (!as_number(call, call->first, &address, &found)) return found;
  found = value_absent(NULL, address ? ABSENT_NOT_RECOGNISED : ABSENT_NULL_POINTER);
  FOR_EACH_POINTER (const ObjectModel, model, inspector_object_models(call->inspector))
    if (address && found.absence)
      found = model->recognise(model->state, call->evaluation->position.stack, address);
  return found;
}

static Value call_module(const Call *call) {
  g_autoptr(GString) name = g_string_new(NULL);
  Value found;
  if (!as_text(call, call->first, name, &found)) return found;
  found = value_absent(NULL, ABSENT_NOT_INITIALIZED);
  FOR_EACH_POINTER (const ObjectModel, model, inspector_object_models(call->inspector))
    if (found.absence)
      found = model->module(model->state, call->evaluation->position.stack, name->str);
  return found;
}

typedef struct {
  const Call *call;
  const char *pattern;
  GArray *items;
  Value failure;
} FrameSearch;

static bool evaluate_in_frame(void *data, Position position, RuntimeFrame frame) {
  FrameSearch *search = data;
  const Call *call = search->call;
  const SourceFrame *source = position.source;
  if (!source->function || !name_matches(search->pattern, source->function)) return true;
  Evaluation inner = *call->evaluation;
  evaluation_move(&inner, position, frame);
  inner.self = NULL;
  Value item = search->items->len < LONGEST_LIST ? expr_evaluate(operand(call->expr, 1), &inner)
                                                 : value_absent(NULL, ABSENT_OVER_BUDGET);
  if (item.absence == ABSENT_INVALID || item.absence == ABSENT_OVER_BUDGET)
    search->failure = item;
  else
    g_array_append_val(search->items, item);
  return !search->failure.absence;
}

static Value call_frames(const Call *call) {
  g_autoptr(GString) pattern = g_string_new(NULL);
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  const Stack *stack = call->evaluation->position.stack;
  Value failure;
  if (!as_text(call, call->first, pattern, &failure)) return failure;
  if (!stack) return value_invalid(call->inspector, "frames() needs a thread");
  FrameSearch search = {call, pattern->str, .items = items};
  Absence gap = inspector_visit_frames(call->inspector, stack, evaluate_in_frame, &search);
  if (search.failure.absence == ABSENT_INVALID) return search.failure;
  return list_result(call, items, gap ? gap : search.failure.absence);
}

const Builtin object_builtins[] = {
    {"frames", "frames(FUNCTION, VALUE), where VALUE may use $function, $file and $line", 2, 2,
     call_frames},
    {"module", "module(NAME)", 1, 1, call_module},
    {"object", "object(POINTER)", 1, 1, call_object},
    {0},
};

typedef enum { SORT_OTHER, SORT_NUMBER, SORT_TEXT } Sort;

static Sort sort_of(Inspector *inspector, Value value) {
  g_autoptr(GString) text = g_string_new(NULL);
  Range source;
  if (value_text(inspector, value, 0, text, &source) != ABSENT_INVALID) return SORT_TEXT;
  if (value_is_object(value))
    return value.model->number(value).absence == ABSENT_INVALID ? SORT_OTHER : SORT_NUMBER;
  return has_kind(value, TYPE_POINTER) ? SORT_OTHER : SORT_NUMBER;
}

bool compare_identity(Inspector *inspector, const char *operation, Value left, Value right,
                      Value *result) {
  bool wants_equal = strcmp(operation, "==") == 0;
  if ((!wants_equal && strcmp(operation, "!=") != 0) || left.absence || right.absence) return false;
  Sort sort = sort_of(inspector, left);
  Sort other = sort_of(inspector, right);
  if (sort == other && sort != SORT_OTHER) return false;
  Value operands[] = {left, right};
  uint64_t addresses[] = {left.address, right.address};
  for (size_t i = 0; i < 2; i++) {
    if (value_is_object(operands[i])) continue;
    Absence absence = (i ? other : sort) == SORT_OTHER
                          ? value_integer(inspector, operands[i], &addresses[i])
                          : (addresses[i] = 0, PRESENT);
    *result = value_absent(NULL, absence);
    if (absence) return true;
  }
  *result = value_from_bool(inspector, (addresses[0] == addresses[1]) == wants_equal);
  return true;
}
