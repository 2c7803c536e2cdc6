/* A program that ended itself, and said nothing that can be read. */
#include <signal.h>

#include "rules.h"

bool has_aborted_itself(const Diagnosis *diag) {
  const SignalInfo *signal = &diag->signal;
  const CpuState *cpu = &diag->cause->stack->thread->cpu;
  if (diag->cause->signal != SIGABRT) return false;
  if (!signal->has_details)
    return is_called_by_runtime(diag, "abort") || (!diag->handler_stub && !cpu->is_blocked);
  return signal->code <= 0 && signal->sender == diag->process->core->pid &&
         (diag->handler_stub || !cpu->is_blocked);
}

bool rule_abort(Diagnosis *diag) {
  if (!has_aborted_itself(diag)) return false;
  g_string_append(diag->cause->detail, ": the program aborted itself");
  if (is_called_by_runtime(diag, "__stack_chk_fail"))
    return conclude(diag, CAUSE_STACK_CORRUPTION, "smashed stack canary");
  if (is_called_by_runtime(diag, "assert"))
    return conclude(diag, CAUSE_ASSERTION, "assertion failed");
  return conclude(diag, CAUSE_BARE_ABORT, "abort");
}
