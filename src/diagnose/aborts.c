/* A program that ended itself, and said nothing that can be read. */
#include <signal.h>

#include "rules.h"

/* A handler that has returned leaves no system call in progress. Without names, only the result of
 * the one that sent the signal shows that there was one. */
static bool may_have_raised_before_handler(const Diagnosis *diag) {
  return is_called_by_runtime(diag, "abort") || is_called_by_runtime(diag, "raise") ||
         (process_is_static(diag->process) && !frame_name(diag->frame) &&
          !diag->registers.value[diag->process->arch->result]);
}

bool has_aborted_itself(const Diagnosis *diag) {
  const SignalInfo *signal = &diag->signal;
  const CpuState *cpu = &diag->cause->stack->thread->cpu;
  if (diag->cause->signal != SIGABRT) return false;
  if (signal->has_details &&
      !(signal_info_has_sender(signal) && signal->sender == diag->process->core->pid))
    return false;
  if (diag->handler_stub) return signal->has_details || is_called_by_runtime(diag, "abort");
  if (diag->process->core->signal.has_details && cpu->system_call < 0)
    return may_have_raised_before_handler(diag);
  return !cpu->is_blocked || (!signal->has_details && is_called_by_runtime(diag, "abort"));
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

/* The signal may be the real cause, so the report must not read as if there had been none. */
static bool conclude_handlers_abort(Diagnosis *diag, const Frame *stub) {
  int number = find_handled_signal(diag, stub);
  g_autofree char *name = number ? signal_name(number) : NULL;
  if (!name) add_evidence(diag, "the core does not show which signal it was handling");
  return conclude(diag, CAUSE_BARE_ABORT, "abort while handling %s", name ? name : "a signal");
}

bool rule_abort(Diagnosis *diag) {
  if (!has_aborted_itself(diag) || (diag->signal.has_details && may_pass_signal_on(diag)))
    return false;
  g_string_append(diag->cause->detail, ": the program aborted itself");
  if (is_called_by_runtime(diag, "__stack_chk_fail"))
    return conclude(diag, CAUSE_STACK_CORRUPTION, "smashed stack canary");
  if (is_called_by_runtime(diag, "assert"))
    return conclude(diag, CAUSE_ASSERTION, "assertion failed");
  const Frame *stub = find_outer_stub(diag);
  return stub ? conclude_handlers_abort(diag, stub) : conclude(diag, CAUSE_BARE_ABORT, "abort");
}
