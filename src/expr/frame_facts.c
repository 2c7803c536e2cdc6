/* $function, $frame and the other names that describe a frame. */
#include "coreinspect/debuginfo/spelling.h"
#include "tree.h"

void evaluation_move(Evaluation *evaluation, Position position, RuntimeFrame frame) {
  evaluation->position = evaluation->subject = position;
  evaluation->runtime_frame = frame;
  evaluation->subject_class = NULL;
}

static const Frame *first_outside_c_library(const Stack *stack) {
  for (guint i = 0; i < stack->frames->len; i++) {
    const Module *module = stack_frame(stack, i)->site->module;
    if (module && !module_is_runtime(module)) return stack_frame(stack, i);
  }
  return stack_frame(stack, 0);
}

bool lookup_frame_fact(const Expr *name, const Evaluation *evaluation, Value *fact) {
  Inspector *inspector = evaluation->inspector;
  const SourceFrame *source = evaluation->subject.source;
  const Frame *frame = evaluation->subject.frame;
  Value unknown = value_absent(NULL, ABSENT_NO_DEBUG_INFO);
  if (!source) return false;
  const char *function = source->function ? source->function : "";
  if (is_operator(name, "function")) {
    *fact = value_from_string(inspector, function);
  } else if (is_operator(name, "class")) {
    g_autofree char *scope = name_scope(function);
    *fact =
        value_from_string(inspector, evaluation->subject_class ? evaluation->subject_class : scope);
  } else if (is_operator(name, "module")) {
    *fact =
        value_from_string(inspector, frame && frame->site->module ? frame->site->module->name : "");
  } else if (is_operator(name, "file")) {
    *fact = source->file ? value_from_string(inspector, source->file) : unknown;
  } else if (is_operator(name, "line")) {
    *fact = source->line ? value_from_size(inspector, source->line) : unknown;
  } else if (is_operator(name, "frame")) {
    *fact = evaluation->runtime_frame.model
                ? value_absent(NULL, ABSENT_EMPTY)
                : value_from_size(inspector, frame ? position_number(evaluation->subject) : 0);
  } else if (is_operator(name, "innermost")) {
    *fact = value_from_bool(inspector,
                            !frame || frame == first_outside_c_library(evaluation->subject.stack));
  } else {
    return false;
  }
  return true;
}
