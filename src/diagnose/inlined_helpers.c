/* Moves the blame past inlined functions that only serve their caller. */
#include "coreinspect/debuginfo/compilation.h"
#include "statement.h"

static bool is_given_message(Diagnosis *diag, Position position) {
  Cause *cause = diag->cause;
  FOR_EACH_VARIABLE (argument, cause->message ? position.source->scope : NULL,
                     VARIABLES_ARGUMENTS) {
    uint64_t address = 0;
    Value value = value_of_variable(diag->inspector, position, argument);
    const char *text =
        value_integer(diag->inspector, value, &address) ? NULL : constant_at(diag, address);
    bool is_named = text_matches(diag, "^_*(msg|message|what|why|reason|cond|condition|assertion)$",
                                 variable_name(argument));
    /* A constant that is passed straight on often has no place left. */
    if (is_named && value.absence == ABSENT_OPTIMIZED_OUT) return true;
    if (!text || !strstr(cause->message, text) ||
        !(is_named || (text_is_prose(text) && 2 * strlen(text) >= strlen(cause->message))))
      continue;
    if (!cause->exception) set_identity(diag, text);
    return true;
  }
  return false;
}

void pass_inlined_helpers(Diagnosis *diag, bool has_ended_itself) {
  Cause *cause = diag->cause;
  for (uint32_t before = UINT32_MAX; before != cause->blamed;) {
    before = cause->blamed;
    Position at = position_at(cause->stack, before);
    if (at.source == site_outermost(at.frame->site)) return;
    if (has_ended_itself &&
        (is_given_message(diag, at) || scope_is_declared_noreturn(at.source->scope)))
      blame_from(diag, before + 1);
    else if (source_is_accessor(at.source) && at.source->line != cause->line)
      cause_blame(cause, thread_blame(&diag->facts->classifier, cause->thread, before + 1));
  }
}
