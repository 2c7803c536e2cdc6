#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/lang/native/last_words.h"
#include "rules.h"

/* Needs no symbols: one of the innermost frames is in a call that the function's code leads to. */
static bool is_under(Diagnosis *diag, uint64_t function) {
  enum { FRAMES = 6, MOST_INSTRUCTIONS = 200 };
  const Stack *stack = diag->cause->stack;
  const Frame *end = MIN(diag->frame + FRAMES, stack_last_sure_frame(stack) + 1);
  g_autoptr(GPtrArray) reached = g_ptr_array_new();
  g_ptr_array_add(reached, (void *)function);
  for (guint i = 0; i < MIN(reached->len, MOST_INSTRUCTIONS); i++) {
    Instruction next;
    if (!decode_at(diag, (uint64_t)reached->pdata[i], &next)) continue;
    uint64_t after = next.address + next.length;
    for (const Frame *frame = diag->frame; next.kind == INSTRUCTION_CALL && frame < end; frame++)
      if (frame->pc == after) return true;
    bool goes_on = next.kind != INSTRUCTION_JUMP && next.kind != INSTRUCTION_RETURN &&
                   next.kind != INSTRUCTION_TRAP;
    const uint64_t successors[] = {goes_on ? after : 0, next.branch_target};
    for (size_t j = 0; j < G_N_ELEMENTS(successors); j++)
      if (successors[j] && !g_ptr_array_find(reached, (void *)successors[j], NULL))
        g_ptr_array_add(reached, (void *)successors[j]);
  }
  return false;
}

/* True if the function that called std::terminate is known, and has no part in throwing. */
static bool is_terminated_by_program(const Diagnosis *diag) {
  enum { FRAMES = 16 };
  const Stack *stack = diag->cause->stack;
  const Frame *end = MIN(diag->frame + FRAMES, stack_last_sure_frame(stack));
  for (const Frame *frame = diag->frame; frame < end; frame++) {
    if (g_strcmp0(site_outermost(frame->site)->function, "std::terminate") != 0) continue;
    const char *caller = site_outermost(frame[1].site)->function;
    return caller &&
           !g_regex_match_simple(
               "^__cxa_|^__gxx_|^__cxxabiv1|call_terminate|rethrow_exception|native_thread_routine",
               caller, G_REGEX_RAW, 0);
  }
  return false;
}

/* An exception is also current inside a catch block, so std::terminate must be on the stack, or the
 * exception must show that it was called. */
bool read_cxx_exception(Diagnosis *diag) {
  Cause *cause = diag->cause;
  if (is_called_by_runtime(diag, "__cxa_pure_virtual")) {
    add_inference(diag, "the object is being constructed or destroyed, or has been destroyed");
    return conclude(diag, CAUSE_ABORT, "call of a pure virtual function");
  }
  bool is_terminating =
      is_called_by_runtime(diag, "terminate") || is_called_by_runtime(diag, "__cxa_throw") ||
      is_called_by_runtime(diag, "rethrow") || is_called_by_runtime(diag, "__gxx_personality");
  CxxException exception;
  if (!cxx_current_exception(diag->inspector, cause->stack->thread, &exception))
    return is_terminating && conclude(diag, CAUSE_ABORT,
                                      is_called_by_runtime(diag, "throw")
                                          ? "std::terminate, for an exception that cannot be read"
                                          : "std::terminate without an exception");
  cause->exception = g_strdup(exception.type);
  /* The program dealt with a caught one, and never meant its text to be seen. */
  bool is_by_program = is_terminated_by_program(diag);
  if (is_by_program || (!is_terminating && !exception.found_no_handler &&
                        !is_under(diag, exception.terminate_handler))) {
    g_free(exception.what);
    StackEnd end = cause->stack->end;
    if (cause->blamed == cause->origin && (end == END_TRUNCATED || end == END_NOT_DUMPED)) {
      add_evidence(diag, "a %s was thrown; without the stack, whether it was caught is not known",
                   exception.type);
      return conclude(diag, CAUSE_UNKNOWN, "abort or uncaught exception");
    }
    add_evidence(diag, "the thread was handling a %s", exception.type);
    return is_by_program && conclude(diag, CAUSE_ABORT, "call of std::terminate");
  }
  cause->message = exception.what;
  cause->identity = name_normalize(exception.type);
  g_string_append(cause->detail, ": std::terminate was called");
  if (exception.is_rethrown || is_called_by_runtime(diag, "rethrow"))
    add_evidence(diag, "it was rethrown here; the frames that first threw it are gone");
  else if (is_terminating && (!is_called_by_runtime(diag, "__cxa_throw") ||
                              is_called_by_runtime(diag, "__gxx_personality")))
    add_inference(diag, "it reached a noexcept function or a destructor");
  return conclude(diag, CAUSE_UNCAUGHT_EXCEPTION, "uncaught %s", exception.type);
}
