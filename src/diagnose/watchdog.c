/* A hang is a core's cause only if nothing but time, or someone outside, ended the process. */
#include "coreinspect/diagnose/watchdog.h"

#include <signal.h>

#include "coreinspect/code/routine.h"
#include "hangs.h"

enum { SENDING_FRAMES = 5, MOST_SUSPECTS = 64 };

static bool is_no_reporter(const void *data G_GNUC_UNUSED, LogicalFrame frame G_GNUC_UNUSED) {
  return false;
}

/* Profiles are left out, since they are not yet known when threads are chosen for unwinding. */
static bool is_of_program(const Stack *stack, const Frame *frame, const SourceFrame *source) {
  Classifier plain = {is_no_reporter, .linked_libc = find_linked_libc(stack->process)};
  return frame_owner(&plain, (LogicalFrame){.position = {stack, frame, source}}) != CODE_RUNTIME;
}

static bool is_sleep(const Frame *callee) {
  static const char *const fragments[] = {"sleep",        "timedwait", "clockwait", "::wait_for",
                                          "::wait_until", "_timeout",  NULL};
  return frame_is_named_any(callee, fragments);
}

/* By symbols alone, which is far cheaper than the callees' debug info. */
static bool calls_symbol(Inspector *inspector, const Site *site, const char *pattern) {
  CodeReader *code = inspector_code(inspector);
  const Routine *routine = routine_of(code, site);
  if (!routine) return false;
  const GRegex *regex = inspector_pattern(inspector, pattern, NULL);
  FOR_EACH_ELEMENT (const Instruction, step, routine->instructions)
    if (step->kind == INSTRUCTION_CALL &&
        g_regex_match(regex, code_symbol_name(code, code_destination(code, step)), 0, NULL))
      return true;
  return false;
}

/* It sleeps, and calls no other function of the program and no unknown one. */
static bool only_sleeps(Inspector *inspector, const Stack *stack, const Site *site) {
  DebugInfo *info = inspector_debug_info(inspector);
  CodeReader *code = inspector_code(inspector);
  const Routine *routine = routine_of(code, site);
  bool sleeps = false;
  if (!calls_symbol(inspector, site, "sleep|wait|_timeout")) return false;
  FOR_EACH_ELEMENT (const Instruction, instruction, routine->instructions) {
    if (instruction->kind != INSTRUCTION_CALL) continue;
    uint64_t target = code_destination(code, instruction);
    Frame callee = {target, .site = debug_info_site(info, target)};
    const SourceFrame *source = site_outermost(debug_info_describe(info, callee.site));
    /* A nameless place among named ones is a linker's stub, whose call was never made. */
    if (!source->function && callee.site->module == site->module && site_outermost(site)->function)
      continue;
    if (is_sleep(&callee))
      sleeps = true;
    else if (!callee.site->module || is_of_program(stack, &callee, source))
      return false;
  }
  return sleeps;
}

static bool is_named_as_timer(Inspector *inspector, const Site *site) {
  const char *name = site_outermost(site)->function;
  const GRegex *words = inspector_pattern(
      inspector, "(?i)watch|time.?(out|keep|limit)|deadline|heartbeat|(?<![a-z])(hang|stall)",
      NULL);
  return name && g_regex_match(words, name, 0, NULL);
}

/* A watchdog is named as one, or is one function that sleeps and then sends the signal, perhaps
 * under another that starts it. Any thread may sleep and then fail, so `shows_intent` or the
 * function's name must show that it meant to end the process. */
static bool is_watchdog_thread(Inspector *inspector, const Stack *stack, guint first,
                               bool shows_intent) {
  const Frame *sender = NULL;
  guint depth = 0;
  for (guint i = first, end = stack_examined_end(stack); i < end; i++) {
    const Frame *frame = stack_frame(stack, i);
    if (frame_is_named_any(frame, (const char *[]){"watchdog", "Watchdog", "WatchDog", NULL}))
      return true;
    for (unsigned j = 0; j < frame->site->frame_count; j++) {
      if (!is_of_program(stack, frame, &frame->site->frames[j])) continue;
      if (sender == frame) return false;
      if (!depth++) sender = frame;
    }
  }
  bool is_main = stack->thread->tid == stack->process->core->pid;
  return sender && depth <= (is_main ? 1 : 2) &&
         (shows_intent || is_named_as_timer(inspector, sender->site)) &&
         only_sleeps(inspector, stack, sender->site);
}

static bool is_sending_signal(const Stack *stack, guint first) {
  for (guint i = first; i < MIN(stack->frames->len, first + SENDING_FRAMES); i++) {
    const char *name = frame_name(stack_frame(stack, i));
    if (name && (g_str_has_suffix(name, "kill") || strstr(name, "pthread_kill") ||
                 g_str_has_suffix(name, "raise") || g_str_has_suffix(name, "abort")))
      return true;
  }
  return false;
}

static const Site *innermost_of_program(const Stack *stack) {
  for (guint i = 0, end = stack_examined_end(stack); i < end; i++) {
    const Frame *frame = stack_frame(stack, i);
    for (unsigned j = 0; j < frame->site->frame_count; j++)
      if (is_of_program(stack, frame, &frame->site->frames[j])) return frame->site;
  }
  return NULL;
}

/* What the signal says by itself: a fault, a breakpoint, or the kernel's answer to a call. */
static bool is_answer_to_thread(const SignalInfo *signal) {
  return signal->number == SIGXFSZ || (signal->has_details && signal->code > 0 &&
                                       (signal_is_fault(signal->number) ||
                                        signal->number == SIGTRAP || signal->number == SIGSYS));
}

static StopReason reason_of_signalled(Inspector *inspector, const Stack *stack, bool has_said_why,
                                      bool *is_sender) {
  const Process *process = stack->process;
  const SignalInfo *signal = &process->core->signal;
  const CpuState *cpu = &stack->thread->cpu;
  if (!signal_dumps_core(signal->number) || signal->number == SIGQUIT) return STOPPED_BY_SNAPSHOT;
  if (is_answer_to_thread(signal)) return STOPPED_BY_OWN_WORK;
  /* Under a handler, what counts is the signal that started it. */
  guint first = stack_examined_end(stack) - 1;
  while (first && !stack_frame(stack, first - 1)->is_signal_stub) first--;
  if (first && thread_has_trapped(process, stack_frame(stack, first - 1)))
    return STOPPED_BY_OWN_WORK;
  bool is_from_within =
      !signal->has_details || (signal->sender == process->core->pid && cpu->system_call >= 0 &&
                               (signal->code == SI_USER || signal->code == SI_TKILL));
  *is_sender = first ? is_sending_signal(stack, first) : is_from_within && !cpu->is_blocked;
  bool is_for_process = !first && signal->has_details && signal->code == SI_USER;
  return !*is_sender || is_watchdog_thread(inspector, stack, first, has_said_why || is_for_process)
             ? STOPPED_BY_WATCHDOG
             : STOPPED_BY_OWN_WORK;
}

StopReason find_stop_reason(Inspector *inspector, const GPtrArray *stacks, bool has_said_why,
                            int *watchdog) {
  const Stack *signalled = stacks->pdata[0];
  const Core *core = signalled->process->core;
  bool is_sender = false;
  StopReason reason = reason_of_signalled(inspector, signalled, has_said_why, &is_sender);
  *watchdog = is_sender ? 0 : -1;
  if (reason != STOPPED_BY_WATCHDOG || is_sender || core->signal.sender != core->pid) return reason;
  for (guint i = 1; i < stacks->len; i++) {
    const Stack *stack = stacks->pdata[i];
    bool is_sending = !stack->thread->cpu.is_blocked && is_sending_signal(stack, 0);
    const Site *site = is_sending || i <= MOST_SUSPECTS ? innermost_of_program(stack) : NULL;
    /* A sender runs on for a moment, so it may be further on in its function, or have left it. */
    if (!is_sending && !(site && calls_symbol(inspector, site, "kill(@|$)"))) continue;
    *watchdog = (int)i;
    /* A signal that is aimed at one thread is meant to show that thread. */
    if (site && core->signal.code == SI_USER && !is_watchdog_thread(inspector, stack, 0, true))
      return STOPPED_BY_OWN_WORK;
  }
  return reason;
}

bool core_may_be_of_hang(Inspector *inspector, unsigned jobs) {
  DebugInfo *info = inspector_debug_info(inspector);
  const Core *core = debug_info_process(info)->core;
  if (!signal_dumps_core(core->signal.number)) return true;
  if (core->threads->len == 1 || is_answer_to_thread(&core->signal)) return false;
  g_autoptr(GPtrArray) stacks =
      stacks_describe(stacks_walk(info, 0, 1), info, &(ModuleWork){.thread_count = jobs});
  int watchdog = -1;
  return find_stop_reason(inspector, stacks, true, &watchdog) != STOPPED_BY_OWN_WORK;
}
