/* A program that ended itself, and said nothing that can be read. */
#include <signal.h>

#include "rules.h"

enum { HANDLER_REACH = 32 };

bool has_aborted_itself(const Diagnosis *diag) {
  const SignalInfo *signal = &diag->signal;
  const CpuState *cpu = &diag->cause->stack->thread->cpu;
  if (diag->cause->signal != SIGABRT) return false;
  if (!signal->has_details)
    return is_called_by_runtime(diag, "abort") || (!diag->handler_stub && !cpu->is_blocked);
  return signal_info_has_sender(signal) && signal->sender == diag->process->core->pid &&
         (diag->handler_stub || !cpu->is_blocked);
}

/* Some fatal-error routines end in a write to a fixed, bad address. */
static bool has_meant_to_fault(const Diagnosis *diag) {
  const MemoryOperand *operand = diag->operand;
  return operand && operand->is_write && operand->base == NO_REGISTER &&
         operand->index == NO_REGISTER && !operand->is_thread_relative &&
         !process_is_mapped(diag->process, operand->displacement);
}

bool has_ended_itself(const Diagnosis *diag) {
  const SignalInfo *signal = &diag->signal;
  const CpuState *cpu = &diag->cause->stack->thread->cpu;
  bool has_raised = signal_info_has_sender(signal) && !diag->handler_stub &&
                    signal->sender == diag->process->core->pid &&
                    thread_is_sending_signal(diag->process, cpu);
  return has_aborted_itself(diag) || has_raised || has_meant_to_fault(diag) ||
         origin_kind(diag) == INSTRUCTION_TRAP;
}

static const Frame *find_outer_stub(const Diagnosis *diag) {
  for (const Frame *frame = diag->frame, *end = frame_within(diag, HANDLER_REACH); frame < end;
       frame++)
    if (frame->is_signal_stub) return frame;
  return NULL;
}

/* The signal may be the real cause, so the report must not read as if there had been none. */
static bool conclude_handlers_abort(Diagnosis *diag, const Frame *stub) {
  int number = find_handled_signal(diag, stub);
  g_autofree char *name = number ? signal_name(number) : NULL;
  if (!name) add_evidence(diag, "the core does not show which signal it was handling");
  return conclude(diag, CAUSE_BARE_ABORT, "abort while handling %s", name ? name : "a signal");
}

bool rule_abort(Diagnosis *diag) {
  if (!has_aborted_itself(diag)) return false;
  g_string_append(diag->cause->detail, ": the program aborted itself");
  if (is_called_by_runtime(diag, "__stack_chk_fail"))
    return conclude(diag, CAUSE_STACK_CORRUPTION, "smashed stack canary");
  if (is_called_by_runtime(diag, "assert"))
    return conclude(diag, CAUSE_ASSERTION, "assertion failed");
  const Frame *stub = find_outer_stub(diag);
  return stub ? conclude_handlers_abort(diag, stub) : conclude(diag, CAUSE_BARE_ABORT, "abort");
}
