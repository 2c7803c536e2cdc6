/* What a signal handler was called for, and what it did. */
#include <signal.h>

#include "coreinspect/code/arguments.h"
#include "rules.h"

static bool read_first_argument(Diagnosis *diag, const Frame *handler, uint64_t *number) {
  const Stack *stack = diag->cause->stack;
  Position position = {stack, handler, site_outermost(handler->site)};
  const Variable *first = *scope_variables(position.source->scope, VARIABLES_ARGUMENTS);
  return (first && !value_integer(diag->inspector,
                                  value_of_variable(diag->inspector, position, first), number)) ||
         frame_find_kept_argument(diag->code, stack, handler, 0, sizeof(int), number);
}

bool thread_has_trapped(const Process *process, const Frame *stub) {
  Trap trap = process->arch->read_trap(process_memory(process), stub->sp);
  return trap.has_address ? trap.address : (uint64_t)trap.signal;
}

/* abort() unblocks SIGABRT, and gcore records no mask. */
static bool may_be_handled(uint64_t blocked, uint64_t number) {
  return number && number < SIGSYS &&
         (!blocked || number == SIGABRT || blocked >> (number - 1) & 1);
}

int find_handled_signal(Diagnosis *diag, const Frame *stub) {
  enum { LARGEST_PID = 1 << 22 };
  const Stack *stack = diag->cause->stack;
  /* The kernel blocks a signal while it is handled, unless it was asked not to. */
  uint64_t blocked = stack->thread->blocked_signals;
  if (blocked && !(blocked & (blocked - 1))) return g_bit_nth_lsf(blocked, -1) + 1;
  /* For a handler that has not asked for it, this is whatever was on the stack before. */
  SignalInfo told = signal_info_in_frame(diag->process->core, stub->sp);
  bool is_told = (told.code == SI_USER || told.code == SI_TKILL) && told.sender > 0 &&
                 told.sender <= LARGEST_PID;
  uint64_t number = 0;
  if (stub > stack_frame(stack, 0) && read_first_argument(diag, stub - 1, &number))
    return (is_told && (uint64_t)told.number == number) || may_be_handled(blocked, number)
               ? (int)number
               : 0;
  return is_told && may_be_handled(blocked, told.number) ? told.number : 0;
}

void note_handler(Diagnosis *diag) {
  const Frame *stub = diag->handler_stub;
  const SignalInfo *last = &diag->process->core->signal;
  int32_t signalled = ((const Stack *)diag->facts->stacks->pdata[0])->thread->tid;
  if (diag->cause->stack->thread->tid != signalled)
    (last->number == diag->signal.number ? add_evidence : add_inference)(
        diag, "it began in thread %d; thread %d only took the last signal",
        diag->cause->stack->thread->tid, signalled);
  if (!stub) return;
  Position called = position_at(diag->cause->stack, MAX(stub->number, 1) - 1);
  const char *name =
      frame_is_plumbing(&diag->facts->classifier, called) ? NULL : called.source->function;
  g_autofree char *handler = g_strjoin(" ", "its handler", name, NULL);
  g_autofree char *final = signal_name(last->number);
  if (last->has_details && last->code > 0)
    add_evidence(diag, "%s then crashed in turn, with %s", handler, final);
  else if (last->number == diag->signal.number)
    add_evidence(diag, "%s then raised it again", handler);
  else if (last->number == SIGABRT)
    add_evidence(diag, "%s then aborted", handler);
  else
    add_evidence(diag, "%s then raised %s", handler, final);
}
