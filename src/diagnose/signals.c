/* Signals that someone sent, and cores that no signal wrote. */
#include <signal.h>

#include "rules.h"

static const char *kernels_reason(int number) {
  switch (number) {
    case SIGQUIT: return "the terminal's quit key";
    case SIGXCPU: return "the kernel, at the limit on CPU time";
    case SIGXFSZ: return "the kernel, at the limit on file size";
    case SIGSYS: return "the kernel, for a system call that seccomp forbids";
    default: return NULL;
  }
}

bool rule_sent_signal(Case *c) {
  Cause *cause = c->cause;
  const SignalInfo *signal = &c->signal;
  bool is_sent = signal->has_details && signal->code <= 0;
  if (!signal_dumps_core(cause->signal) || (cause->signal == SIGTRAP && !is_sent && c->decoder)) {
    g_string_assign(cause->detail, "none: the core was taken from a running process");
    if (cause->signal == SIGTRAP) cite(c, "a debugger had stopped it at a breakpoint");
    cause->signal = 0;
    return conclude(c, "snapshot", "snapshot");
  }
  g_autofree char *name = signal_name(cause->signal);
  const char *reason = kernels_reason(cause->signal);
  cause->identity = g_strdup(name);
  if (is_sent && signal->sender != c->process->core->pid) {
    cause->sender = signal->sender;
    if (signal->sender)
      g_string_append_printf(cause->detail, ", sent by process %d (user %u)", signal->sender,
                             signal->sender_user);
    else
      g_string_append(cause->detail, ", sent from outside its PID namespace");
  } else if (is_sent && cause->signal != SIGXFSZ) {
    g_string_append(cause->detail, ", sent by the process to itself");
  } else if (reason && signal->has_details) {
    g_string_append_printf(cause->detail, ", sent by %s", reason);
  } else if (c->handler_stub || reason || cause->stack->thread->cpu.is_blocked) {
    if (c->lacks_decoder) return false;
    infer(c, "it was sent, since the instruction that it interrupted cannot have raised it");
  } else {
    return false;
  }
  return conclude(c, "killed", "killed by %s", name);
}
