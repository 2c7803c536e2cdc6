/* Finds the code that asked for the program's end, behind the routines that carried it out. They
 * are known by their shape: they cannot return, or they are told where the error is. */
#include "coreinspect/debuginfo/compilation.h"
#include "statement.h"

/* How many frames that prove nothing may lie under one that does. */
enum { LONGEST_GAP = 3, LONGEST_KNOWN_GAP = 8, MOST_FRAMES = 48 };

typedef struct {
  Diagnosis *diag;
  const Frame *asker;
  bool is_doomed;     /* the frame before could only have ended as it did */
  bool followed_on;   /* nothing lay between the frame before and the ending */
  bool is_throwing;   /* any function may end in a throw, without being a helper */
  bool has_own_place; /* the asker has told its callee where it is */
} Climb;

static Position outermost_at(const Climb *climb, const Frame *frame) {
  return (Position){climb->diag->cause->stack, frame, site_outermost(frame->site)};
}

static bool is_plumbing(const Climb *climb, const Frame *frame) {
  return frame_is_plumbing(&climb->diag->facts->classifier, outermost_at(climb, frame));
}

static unsigned count_calls(CodeReader *code, const Routine *routine, const char *fragment) {
  unsigned count = 0;
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions)
    count += step->kind == INSTRUCTION_CALL &&
             (!fragment || strstr(code_symbol_name(code, code_destination(code, step)), fragment));
  return count;
}

static bool takes_argument(const Climb *climb, const Statement *given) {
  int writer = trace_last_writer(&given->trace, climb->diag->process->arch->arguments[0], 0);
  return writer > 0 && given->trace.steps[writer]->kind != INSTRUCTION_CALL;
}

/* True if the frame's function is called elsewhere too. A second call from the same caller counts
 * only if the function takes an argument. */
static bool is_shared(const Climb *climb, const Frame *frame, const Statement *given) {
  const Routine *caller = NULL;
  const Instruction *call = frame_step(climb->diag, frame + 1, &caller);
  return call &&
         call_is_shared(climb->diag->code, call, takes_argument(climb, given) ? NULL : caller);
}

/* The name decides where the code does not: an option may let the function return, or it throws. */
static bool is_named_fatal(const Climb *climb, const Frame *frame) {
  return text_matches(climb->diag,
                      "(?i)(^|::)(abort|bail|die|fail|panic|(~?fatal|throw|raise)\\w*)(<.*>)?$",
                      frame_name(frame));
}

/* True for a function that only tests its arguments, and ends the program if the test fails. */
static bool is_check_helper(const Climb *climb, const Frame *frame, bool is_given_text) {
  enum { LONGEST_PLAIN = 12 };
  const Arch *arch = climb->diag->process->arch;
  const Routine *routine = NULL;
  const Instruction *call = frame_step(climb->diag, frame, &routine);
  bool is_plain = routine->instructions->len <= LONGEST_PLAIN;
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions)
    is_plain &= !step->memory_count || step->kind == INSTRUCTION_CALL ||
                step->memory->base == (int)arch->sp || step->memory->base == (int)arch->fp;
  return (is_given_text || is_plain) &&
         routine_calls_only_towards(climb->diag->code, routine, call);
}

/* The frame's callee is known to be part of the ending. */
static bool is_fatal_routine(const Climb *climb, const Frame *frame, const Statement *given) {
  CodeReader *code = climb->diag->code;
  const Routine *routine = NULL;
  const Instruction *step = frame_step(climb->diag, frame, &routine);
  bool is_given_text = given->is_given_text && text_is_prose(given->parts->text);
  if (given->is_given_place) return true;
  if (!step || (climb->has_own_place && !is_given_text)) return false;
  if (!climb->is_doomed && !function_never_returns(code, frame->site->address))
    return (is_named_fatal(climb, frame) || is_check_helper(climb, frame, is_given_text)) &&
           is_shared(climb, frame, given);
  /* A server's main loop never returns either, nor does a worker that exits when it is done. */
  bool is_named = is_named_fatal(climb, frame) && takes_argument(climb, given);
  if (routine_leaves_loop_for(code, routine, step)) return is_named;
  if (count_calls(code, routine, "exit")) return is_named || is_shared(climb, frame, given);
  return is_named || scope_is_declared_noreturn(site_outermost(frame->site)->scope) ||
         (is_given_text && count_calls(code, routine, NULL) > 1) ||
         ((!climb->is_throwing || is_named_fatal(climb, frame) ||
           frame->site->module != frame[1].site->module) &&
          is_shared(climb, frame, given));
}

/* For a frame whose callees are not known to be part of the ending. They may be the program's
 * ordinary work, so more proof is needed. */
static bool is_fatal_across_gap(const Climb *climb, const Frame *frame) {
  Diagnosis *diag = climb->diag;
  const Routine *routine = NULL;
  const Instruction *step = frame_step(diag, frame, &routine);
  if (!step || climb->has_own_place || climb->is_throwing ||
      !routine_must_reach(diag->code, routine, step))
    return false;
  Statement given;
  read_statement(diag, frame + 1, &given);
  if (given.is_given_place && code_destination(diag->code, step)) return true;
  if (!function_never_returns(diag->code, frame->site->address)) return false;
  bool is_given_text = given.is_given_text && text_is_prose(given.parts->text);
  if (routine_leaves_loop_for(diag->code, routine, step)) return is_named_fatal(climb, frame);
  return count_calls(diag->code, routine, "exit")
             ? is_given_text && is_shared(climb, frame, &given)
             : is_given_text || is_shared(climb, frame, &given);
}

static void pass(Climb *climb, const Frame *frame) {
  Statement statement;
  climb->asker = frame + 1;
  climb->has_own_place = !is_plumbing(climb, frame + 1) &&
                         read_statement(climb->diag, frame + 1, &statement) && statement.file;
}

static void pass_plumbing(Climb *climb, const Frame *frame) {
  const char *name = frame_name(frame);
  name = name ? name : "";
  climb->is_throwing |= strstr(name, "throw") != NULL;
  climb->is_doomed = strstr(name, "raise") || strstr(name, "kill") || strstr(name, "gsignal") ||
                     (!is_plumbing(climb, frame + 1) &&
                      function_never_returns(climb->diag->code, frame->site->address));
  pass(climb, frame);
}

static void consider(Climb *climb, const Frame *frame) {
  Diagnosis *diag = climb->diag;
  const Routine *routine = NULL;
  bool follows_on = frame == climb->asker || climb->is_doomed;
  const Instruction *step = follows_on ? frame_step(diag, frame, &routine) : NULL;
  climb->is_doomed = climb->is_doomed && step && routine_must_reach(diag->code, routine, step);
  /* Something must be left to blame. */
  if (is_plumbing(climb, frame + 1)) return;
  Statement given;
  /* A function that jumped to its callee is one call with it. */
  bool has_jumped = frame->found_by == FOUND_BY_TAIL_CALL && climb->followed_on;
  climb->followed_on = follows_on || has_jumped;
  if (climb->followed_on) read_statement(diag, frame + 1, &given);
  if (has_jumped && given.is_given_place)
    pass(climb, frame);
  else if (follows_on ? is_fatal_routine(climb, frame, &given)
                      : frame - climb->asker <= LONGEST_GAP && is_fatal_across_gap(climb, frame)) {
    diag->has_inner_place |= climb->has_own_place && !(follows_on && given.is_given_place);
    pass(climb, frame);
  }
}

void pass_fatal_routines(Diagnosis *diag) {
  Climb climb = {diag, diag->frame, .is_doomed = diag->has_instruction};
  const Frame *end = frame_within(diag, MOST_FRAMES);
  const Frame *frame = diag->frame;
  for (; frame < end && !frame[1].is_signal_stub && frame - climb.asker <= LONGEST_KNOWN_GAP;
       frame++) {
    if (!is_plumbing(&climb, frame))
      consider(&climb, frame);
    else if (frame == climb.asker || function_ends_program(frame_name(frame)))
      pass_plumbing(&climb, frame);
    else
      climb.is_doomed = false;
  }
  blame_from(diag, climb.asker->number);
  /* Without debug info, all of a thread's own code may be inlined into a template of the runtime.
   */
  for (const Frame *own = diag->frame;
       own < climb.asker && is_plumbing(&climb, blamed_frame(diag->cause)); own++) {
    if (!own->site->module || module_is_runtime(own->site->module)) continue;
    blame_from(diag, own->number);
    return;
  }
  if (climb.asker == frame && frame + 1 < end && frame[1].is_signal_stub &&
      function_never_returns(diag->code, frame->site->address) && !climb.has_own_place) {
    add_evidence(diag, "a signal interrupted this code, and its handler ended the program");
    cause_blame(diag->cause,
                thread_blame(&diag->facts->classifier, diag->cause->thread, frame[2].number));
  }
}
