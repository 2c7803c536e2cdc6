/* Folds the frames that every stack has: those that abort, throw, wait and start a thread. */
#include "coreinspect/debuginfo/cfi.h"
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/diagnose/blame.h"
#include "coreinspect/image/symbols.h"
#include "frames.h"

enum { FEWEST_IN_THE_MIDDLE = 3 };

static bool is_foldable(Builder *builder, const Stack *stack, uint32_t number) {
  const Cause *cause = builder->cause;
  Position position = position_at(stack, number);
  /* A fault in memcpy is worth its line, and so is the place where a signal arrived. */
  bool is_fault = cause && stack == cause->stack && cause->has_address && number == cause->origin;
  /* _start has no name in a stripped program. */
  const CfiRow *row = position.frame->site->row;
  if (!is_fault && !position.source->function && row && cfi_row_is_outermost(row)) return true;
  return !is_fault && !position.frame->is_signal_stub && position.frame->site->module &&
         position.frame->found_by != FOUND_BY_SCAN &&
         frame_owner(builder->frameworks, position) == CODE_RUNTIME;
}

/* People know __new_sem_wait by the name that they called: sem_wait. */
static json_t *build_public_name(Builder *builder, Position position) {
  const Site *site = position.frame->site;
  const char *own = position.source->function;
  Symbol symbol;
  if (!own || own[0] != '_' || position.source != site_outermost(site) ||
      !module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol) || !symbol.is_exported)
    return builder_name(builder, own);
  g_autofree char *name = demangle_symbol(symbol.name);
  return builder_text(builder, name);
}

static json_t *build_fold(Builder *builder, const Stack *stack, uint32_t first, uint32_t end) {
  Position outermost = position_at(stack, end - 1);
  bool is_start = end == stack_depth(stack) && stack->end == END_OUTERMOST;
  json_t *fold = json_pack("{ss sI sI sb}", "kind", is_start ? "start-up" : "runtime", "first",
                           (json_int_t)first, "count", (json_int_t)(end - first), "listed", true);
  if (!is_start) {
    put(fold, "function", build_public_name(builder, outermost));
    put(fold, "module", builder_name(builder, outermost.frame->site->module->name));
  }
  return fold;
}

void add_runtime_folds(Builder *builder, const Stack *stack, uint32_t start, uint32_t end,
                       json_t *folds) {
  for (uint32_t first = start; first < end; first++) {
    uint32_t last = first;
    while (last < end && is_foldable(builder, stack, last)) last++;
    bool is_at_an_end = first == 0 || last == stack_depth(stack) ||
                        position_at(stack, first - 1).frame->is_signal_stub;
    if (last - first >= (is_at_an_end ? 1 : FEWEST_IN_THE_MIDDLE) &&
        last - first < stack_depth(stack))
      json_array_append_new(folds, build_fold(builder, stack, first, last));
    first = last;
  }
}
