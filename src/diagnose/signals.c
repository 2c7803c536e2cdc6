/* Signals that someone sent, and cores that no signal wrote. */
#include <signal.h>

#include "statement.h"

static const char *kernels_reason(int number) {
  switch (number) {
    case SIGQUIT: return "the terminal's quit key";
    case SIGXCPU: return "the kernel, at the limit on CPU time";
    case SIGXFSZ: return "the kernel, at the limit on file size";
    default: return NULL;
  }
}

bool rule_forbidden_call(Diagnosis *diag) {
  enum { BY_SECCOMP = 1 };
  const SignalInfo *signal = &diag->signal;
  if (diag->cause->signal != SIGSYS || !signal->has_details || signal->code != BY_SECCOMP)
    return false;
  const char *name = diag->process->arch->system_call_name(signal->system_call);
  g_autofree char *number = g_strdup_printf("%d", signal->system_call);
  set_identity(diag, name ? name : number);
  g_string_append_printf(diag->cause->detail, ": a seccomp filter forbids system call %s", number);
  return name ? conclude(diag, CAUSE_FORBIDDEN_SYSTEM_CALL, "forbidden system call %s (%s)", name,
                         number)
              : conclude(diag, CAUSE_FORBIDDEN_SYSTEM_CALL, "forbidden system call %s", number);
}

static bool passes_constant(const Trace *trace, int number) {
  int step = trace_find_maker(trace, number);
  return step > 0 && trace->steps[step]->kind == INSTRUCTION_OFFSET;
}

static const Frame *find_caller_of_libc(const Diagnosis *diag) {
  enum { SENDING_FRAMES = 5 };
  const Frame *frame = diag->frame;
  while (frame < frame_within(diag, SENDING_FRAMES) && frame_is_of_libc(frame)) frame++;
  return frame;
}

bool may_pass_signal_on(Diagnosis *diag) {
  const Arch *arch = diag->process->arch;
  const Frame *frame = find_caller_of_libc(diag);
  if (has_handler_run(diag) || find_outer_stub(diag) || frame == diag->frame) return false;
  const char *callee = name_called_by(diag, frame);
  unsigned index = !text_matches(diag, "^(raise|gsignal)(@|$)", callee);
  if ((index && !text_matches(diag, "^(__|pthread_)?kill(@|$)", callee)) ||
      index >= arch->argument_count)
    return false;
  g_autoptr(GArray) traces = traces_in(diag, frame);
  FOR_EACH_ELEMENT (const Trace, trace, traces)
    if (passes_constant(trace, arch->arguments[index])) return false;
  return traces->len;
}

/* The kernel answers a write past the limit in the process's own name. */
static bool is_at_size_limit(const Diagnosis *diag) {
  return diag->cause->signal == SIGXFSZ && diag->signal.code == SI_USER &&
         (has_handler_run(diag) ||
          !thread_is_sending_signal(diag->process, &diag->cause->stack->thread->cpu));
}

static void note_own_signal(Diagnosis *diag) {
  const Frame *caller = find_caller_of_libc(diag);
  if (has_handler_run(diag)) return;
  if (diag->cause->stack->thread->cpu.system_call < 0)
    add_evidence(diag, "another thread sent it, or a handler raised it again and returned");
  else if (caller > diag->frame && text_matches(diag, "sig(proc)?mask", frame_name(caller - 1)))
    add_inference(diag,
                  "it may have caught this signal earlier: it had blocked it, as for a handler");
  else if (may_pass_signal_on(diag))
    add_inference(diag, "it may have caught this signal earlier: the number is not a constant");
}

bool rule_sent_signal(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const SignalInfo *signal = &diag->signal;
  bool is_sent = signal_info_has_sender(signal);
  bool is_timed = signal->has_details && signal->code == SI_TIMER;
  if (!signal_dumps_core(cause->signal) ||
      (cause->signal == SIGTRAP && !is_sent && !is_timed && !code_lacks_decoder(diag->code))) {
    g_string_assign(cause->detail, "none: the core was taken from a running process");
    if (cause->signal == SIGTRAP) add_evidence(diag, "a debugger had stopped it at a breakpoint");
    cause->signal = 0;
    return conclude(diag, CAUSE_SNAPSHOT, "snapshot");
  }
  g_autofree char *name = signal_name(cause->signal);
  const char *reason = kernels_reason(cause->signal);
  cause->identity = g_strdup(name);
  if (is_sent && signal->sender != diag->process->core->pid) {
    cause->sender = signal->sender;
    if (signal->sender)
      g_string_append_printf(cause->detail, ", sent by process %d (user %u)", signal->sender,
                             signal->sender_user);
    else
      g_string_append(cause->detail, ", sent from outside its PID namespace");
  } else if (is_timed) {
    g_string_append(cause->detail, ", sent by the program's own timer");
    return conclude(diag, CAUSE_KILLED, "killed by %s from its own timer", name);
  } else if (is_sent && !is_at_size_limit(diag)) {
    g_string_append(cause->detail, ", sent by the process to itself");
    note_own_signal(diag);
    Position raiser = position_at(cause->stack, MAX(cause->asker, 1) - 1);
    if (cause->asker > cause->origin && raiser.source->function &&
        !frame_is_plumbing(&diag->facts->classifier, raiser))
      return conclude(diag, CAUSE_KILLED, "killed by %s from %s", name, raiser.source->function);
  } else if (reason && signal->has_details) {
    g_string_append_printf(cause->detail, ", sent by %s", reason);
  } else if (has_handler_run(diag) && may_have_raised(diag, cause->signal)) {
    add_evidence(diag, "the core does not show whether it was sent or this instruction raised it");
    note_instruction(diag);
    return false;
  } else if (has_handler_run(diag) || reason || cause->stack->thread->cpu.is_blocked) {
    if (code_lacks_decoder(diag->code)) return false;
    add_inference(diag,
                  "it was sent, since the instruction that it interrupted cannot have raised it");
  } else {
    return false;
  }
  return conclude(diag, CAUSE_KILLED, "killed by %s", name);
}
