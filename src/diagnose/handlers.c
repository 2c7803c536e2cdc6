/* What a signal handler was called for, and what it did. */
#include <signal.h>

#include "coreinspect/code/arguments.h"
#include "coreinspect/diagnose/signature.h"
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

bool signal_info_names_sender(const SignalInfo *told) {
  enum { LARGEST_PID = 1 << 22 };
  return (told->code == SI_USER || told->code == SI_TKILL) && told->sender > 0 &&
         told->sender <= LARGEST_PID;
}

uint64_t find_returned_handler(const Diagnosis *diag) {
  enum { LARGEST_SIGNAL_FRAME = 1 << 14 };
  const Process *process = diag->process;
  const Arch *arch = process->arch;
  uint64_t top = (diag->frame->sp - arch->red_zone) & ~(uint64_t)(process->word_size - 1);
  for (uint64_t sp = top; top - sp < LARGEST_SIGNAL_FRAME; sp -= process->word_size) {
    Registers saved = {0};
    if (arch->step_over_signal(process_memory(process), sp, &saved) &&
        saved.value[arch->pc] == diag->frame->pc && saved.value[arch->sp] == diag->frame->sp)
      return sp;
  }
  return 0;
}

const Frame *find_outer_stub(const Diagnosis *diag) {
  enum { HANDLER_REACH = 32 };
  for (const Frame *frame = diag->frame, *end = frame_within(diag, HANDLER_REACH); frame < end;
       frame++)
    if (frame->is_signal_stub) return frame;
  return NULL;
}

int find_handled_signal(Diagnosis *diag, const Frame *stub) {
  const Stack *stack = diag->cause->stack;
  /* The kernel blocks a signal while it is handled, unless it was asked not to. */
  uint64_t blocked = stack->thread->blocked_signals;
  if (blocked && !(blocked & (blocked - 1))) return g_bit_nth_lsf(blocked, -1) + 1;
  /* For a handler that has not asked for it, this is whatever was on the stack before. */
  SignalInfo told = signal_info_in_frame(diag->process->core, stub->sp);
  bool is_told = signal_info_names_sender(&told);
  uint64_t number = 0;
  if (stub > stack_frame(stack, 0) && read_first_argument(diag, stub - 1, &number))
    return (is_told && (uint64_t)told.number == number) || may_be_handled(blocked, number)
               ? (int)number
               : 0;
  return is_told && may_be_handled(blocked, told.number) ? told.number : 0;
}

bool has_sent_last_signal(const Stack *stack) {
  const Core *core = stack->process->core;
  const CpuState *cpu = &stack->thread->cpu;
  bool is_signalled = stack->thread->tid == g_array_index(core->threads, Thread, 0).tid;
  if (!core->signal.has_details) return is_signalled && !cpu->is_blocked;
  if (!signal_info_has_sender(&core->signal) || core->signal.sender != core->pid) return false;
  return is_signalled ? cpu->system_call >= 0 && !cpu->is_blocked
                      : thread_is_sending_signal(stack->process, cpu);
}

/* The stub of a signal that came while the handler ran, or NULL. */
static const Frame *find_inner_stub(const Stack *stack, const Frame *stub) {
  while (stub > stack_frame(stack, 0))
    if ((--stub)->is_signal_stub) return stub;
  return NULL;
}

/* Collectors and pagers protect their own pages to learn of each use. If such a fault's handler
 * fails, the bug may be in either place. A crash handler aborts too, but lifts no protection. */
static void note_failure_after_barrier(Diagnosis *diag, bool has_crashed) {
  Cause *cause = diag->cause;
  if (cause->signal != SIGSEGV || diag->signal.code != SEGV_ACCERR || !diag->operand ||
      (cause->kind != CAUSE_READ_ONLY_WRITE && cause->kind != CAUSE_BAD_ADDRESS) ||
      process_module_at(diag->process, cause->address) ||
      !(has_crashed || is_accessible(diag->process, cause->address, 1, true)))
    return;
  uint32_t number = stack_blame(&diag->facts->classifier, cause->stack, 0);
  if (number >= diag->handler_stub->number) return;
  cause->later_failure = position_at(cause->stack, number);
  add_inference(diag, "the first fault may be intended: the page was mapped, but protected");
}

static void note_handlers_end(Diagnosis *diag, const char *handler) {
  const Stack *stack = diag->cause->stack;
  const Core *core = diag->process->core;
  const SignalInfo *last = &core->signal;
  g_autofree char *final = signal_name(last->number);
  const Frame *inner = find_inner_stub(stack, diag->handler_stub);
  bool is_own_fault = last->has_details && last->code > 0 &&
                      stack == diag->facts->stacks->pdata[0] &&
                      (signal_is_fault(last->number) || last->number == SIGTRAP);
  bool has_aborted = inner ? is_under_abort(stack, inner[1].number)
                           : has_sent_last_signal(stack) && last->number == SIGABRT &&
                                 diag->signal.number != SIGABRT;
  if (has_aborted)
    add_evidence(diag, "%s then aborted", handler);
  else if (inner)
    add_evidence(diag, "%s was interrupted by another signal; the last was %s", handler, final);
  else if (is_own_fault)
    add_evidence(diag, "%s then crashed in turn, with %s%s%s", handler, final,
                 signal_info_has_address(last) ? " at " : "",
                 signal_info_has_address(last) ? spell_address(diag, last->address) : "");
  else if (signal_info_has_sender(last) && last->sender && last->sender != core->pid)
    add_evidence(diag, "%s was still running when process %d sent %s", handler, last->sender,
                 final);
  else if (!has_sent_last_signal(stack))
    add_evidence(diag, "%s was still running when %s ended the process", handler, final);
  else if (last->number == diag->signal.number)
    add_evidence(diag, "%s then raised it again", handler);
  else
    add_evidence(diag, "%s then raised %s", handler, final);
  if (is_own_fault || has_aborted) note_failure_after_barrier(diag, !has_aborted);
}

void note_handler(Diagnosis *diag) {
  const Frame *stub = diag->handler_stub;
  const SignalInfo *last = &diag->process->core->signal;
  int32_t signalled = ((const Stack *)diag->facts->stacks->pdata[0])->thread->tid;
  if (diag->cause->stack->thread->tid != signalled)
    (last->number == diag->signal.number ? add_evidence : add_inference)(
        diag, "it began in thread %d; thread %d only took the last signal",
        diag->cause->stack->thread->tid, signalled);
  if (diag->has_handler_returned && !diag->is_deduced)
    (diag->signal.has_details ? add_evidence : add_inference)(
        diag, "its handler then raised it again, and returned");
  const Frame *outer = stub || has_aborted_itself(diag) ? NULL : find_outer_stub(diag);
  if (outer && diag->cause->signal) {
    int number = find_handled_signal(diag, outer);
    g_autofree char *handled = number ? signal_name(number) : g_strdup("an earlier signal");
    add_evidence(diag, "this happened in the handler of %s", handled);
  }
  if (!stub) return;
  Position called = position_at(diag->cause->stack, MAX(stub->number, 1) - 1);
  const char *name =
      frame_is_plumbing(&diag->facts->classifier, called) ? NULL : called.source->function;
  g_autofree char *handler = g_strjoin(" ", "its handler", name, NULL);
  note_handlers_end(diag, handler);
}

/* The fault is not made the cause: some runtimes use faults, and wait in their handlers. */
bool note_stalled_handler(Diagnosis *diag, bool may_blame) {
  Cause *cause = diag->cause;
  const GPtrArray *stacks = diag->facts->stacks;
  for (guint i = 0; i < stacks->len; i++) {
    const Stack *stack = stacks->pdata[i];
    SignalInfo signal;
    if (stack == cause->stack && diag->handler_stub) continue;
    const Frame *frame = find_handled_fault(diag, stack, &signal);
    if (!frame) continue;
    Position blamed =
        position_at(stack, stack_blame(&diag->facts->classifier, stack, frame->number));
    g_autofree char *function = signature_frame_name((LogicalFrame){.position = blamed});
    g_autofree char *name = signal_name(signal.number);
    bool has_address = signal_info_has_address(&signal) && signal.address != frame->pc;
    add_evidence(diag, "thread %d had %s%s%s in %s, and is still in its handler",
                 stack->thread->tid, name, has_address ? " at " : "",
                 has_address ? spell_address(diag, signal.address) : "",
                 function ? function : "unknown code");
    if (!may_blame || !stack->thread->cpu.is_blocked) return false;
    g_string_append_printf(cause->headline, " while a handler waits after %s", name);
    cause->origin = frame->number;
    cause->is_of_waiter = true;
    blame_thread(diag, i);
    return true;
  }
  return false;
}
