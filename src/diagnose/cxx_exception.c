#include "coreinspect/code/routine.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/lang/native/frame_traits.h"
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
    if (!code_decode(diag->code, (uint64_t)reached->pdata[i], &next)) continue;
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

static const Frame *find_caller_of_terminate(const Diagnosis *diag) {
  enum { FRAMES = 16 };
  const Frame *end = frame_within(diag, FRAMES);
  for (const Frame *frame = diag->frame; frame < end; frame++)
    if (g_strcmp0(frame_name(frame), "std::terminate") == 0) return frame + 1;
  return NULL;
}

/* True if the function that called std::terminate has no part in throwing. */
static bool is_terminated_by_program(Diagnosis *diag) {
  enum { LONGEST_THUNK = 5 };
  const Frame *caller = find_caller_of_terminate(diag);
  const char *name = caller ? frame_name(caller) : NULL;
  if (name)
    return !text_matches(
        diag, "^__cxa_|^__gxx_|^__cxxabiv1|call_terminate|rethrow_exception|native_thread_routine",
        name);
  /* clang leaves a noexcept function through a thunk that takes the exception and terminates. */
  const Routine *routine =
      caller && caller->site->module && !module_is_runtime(caller->site->module)
          ? routine_of(diag->code, caller->site)
          : NULL;
  return routine && routine->instructions->len > LONGEST_THUNK;
}

static bool conclude_terminate(Diagnosis *diag, const char *reason) {
  if (is_called_by_runtime(diag, "thread::~thread")) reason = "for destroying a joinable thread";
  if (is_called_by_runtime(diag, "thread::operator="))
    reason = "for assigning to a joinable thread";
  set_identity(diag, reason);
  return conclude(diag, CAUSE_TERMINATE, "std::terminate %s", reason);
}

/* In a stripped, static program no name tells the runtime's frames from the user's. The routine
 * that throws is the outermost to keep the exception's header: a short one that cannot return. */
static void blame_nameless_thrower(Diagnosis *diag, const CxxException *exception) {
  enum { FRAMES = 16, LONGEST_THROW = 64 };
  const Stack *stack = diag->cause->stack;
  const Frame *frame = frame_within(diag, FRAMES);
  while (frame > diag->frame && !frame_has_in_register(stack, --frame, exception->unwind_header))
    continue;
  const Module *module = frame->site->module;
  if (frame == diag->frame || frame->site->frames->function || !module || module_is_runtime(module))
    return;
  const Routine *routine = routine_of(diag->code, frame->site);
  if (!routine || routine->instructions->len > LONGEST_THROW ||
      debug_info_is_cold_part(inspector_debug_info(diag->inspector),
                              g_array_index(routine->instructions, Instruction, 0).address) ||
      !function_never_returns(diag->code, frame->site->address))
    return;
  /* The library throws the other standard types from helpers, which have rightly been passed. */
  bool may_be_of_helper = g_str_has_prefix(exception->type, "std::") &&
                          strcmp(exception->type, "std::runtime_error") != 0;
  if (!may_be_of_helper || diag->cause->asker < frame[1].number) blame_from(diag, frame[1].number);
}

/* An exception is also current inside a catch block, so std::terminate must be on the stack, or the
 * exception must show that it was called. */
bool read_cxx_exception(Diagnosis *diag) {
  Cause *cause = diag->cause;
  if (!has_aborted_itself(diag) && !find_caller_of_terminate(diag)) return false;
  if (is_called_by_runtime(diag, "__cxa_pure_virtual")) {
    add_inference(diag, "the object is being constructed or destroyed, or has been destroyed");
    return conclude(diag, CAUSE_TERMINATE, "call of a pure virtual function");
  }
  bool is_terminating =
      is_called_by_runtime(diag, "terminate") || is_called_by_runtime(diag, "__cxa_throw") ||
      is_called_by_runtime(diag, "rethrow") || is_called_by_runtime(diag, "__gxx_personality");
  CxxException exception;
  if (!cxx_current_exception(diag->inspector, cause->stack->thread, &exception))
    return is_terminating && conclude_terminate(diag, is_called_by_runtime(diag, "__cxa_rethrow")
                                                          ? "for `throw;` with no exception"
                                                      : is_called_by_runtime(diag, "throw")
                                                          ? "for an exception that cannot be read"
                                                          : "without an exception");
  cause->exception = g_strdup(exception.type);
  /* The text of an exception that was caught is not shown: the program never meant to print it. */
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
    return is_by_program && conclude_terminate(diag, "without an uncaught exception");
  }
  blame_nameless_thrower(diag, &exception);
  cause->message = exception.what;
  if (exception.preamble) cause->brief = g_strdup(exception.what + exception.preamble);
  g_autofree char *type = name_normalize(exception.type);
  /* Only a whole literal is sure to be a constant in every build. */
  const Module *module = asking_frame(cause)->site->module;
  if (exception.what && *exception.what && !is_called_by_runtime(diag, "__throw_") &&
      code_constant_prefix(module, exception.what) == strlen(exception.what))
    set_constant_identity(diag, exception.what);
  g_free(cause->identity);
  cause->identity = g_strjoin(" ", type, diag->found_constant, NULL);
  g_string_append(cause->detail, has_aborted_itself(diag)
                                     ? ": std::terminate was called"
                                     : ", in the handler that std::terminate called");
  if (exception.is_rethrown || is_called_by_runtime(diag, "rethrow"))
    add_evidence(diag, "it was rethrown here; the frames that first threw it are gone");
  else if (is_terminating && (!is_called_by_runtime(diag, "__cxa_throw") ||
                              is_called_by_runtime(diag, "__gxx_personality")))
    add_inference(diag, "it reached a noexcept function or a destructor");
  if (strcmp(type, "std::bad_alloc") == 0) return conclude_bad_alloc(diag);
  return conclude(diag, CAUSE_UNCAUGHT_EXCEPTION, "uncaught %s", exception.type);
}
