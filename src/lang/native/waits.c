/* Reads each wait from the thread's registers. */
#include <errno.h>

#include "coreinspect/lang/language.h"
#include "futexes.h"

const char *wait_kind_name(WaitKind kind) {
  static const char *const names[] = {"none",      "system-call",    "mutex",     "rwlock",
                                      "condition", "join",           "semaphore", "barrier",
                                      "future",    "initialization", "futex"};
  return names[kind];
}

static bool call_has_deadline(const char *name, const uint64_t *arguments) {
  if (!name) return true;
  if (strcmp(name, "poll") == 0) return (int32_t)arguments[2] >= 0;
  if (strcmp(name, "ppoll") == 0 || strcmp(name, "rt_sigtimedwait") == 0) return arguments[2];
  if (strcmp(name, "epoll_pwait2") == 0 || strcmp(name, "futex") == 0) return arguments[3];
  if (g_str_has_prefix(name, "epoll_")) return (int32_t)arguments[3] >= 0;
  /* The others have their limit in an argument that is not kept, or nothing but a limit. */
  return strstr(name, "sleep") || strstr(name, "select") || g_str_has_prefix(name, "io_") ||
         strcmp(name, "restart_syscall") == 0;
}

static int64_t number_of_call(const Arch *arch, const char *name) {
  enum { MOST_CALLS = 512 };
  for (int64_t number = 0; number < MOST_CALLS; number++)
    if (g_strcmp0(arch->system_call_name(number), name) == 0) return number;
  return -1;
}

/* The system call of libc's write or send, by any of that function's names; else NULL. */
static const char *sending_call_of(const Frame *frame) {
  const char *name = frame_is_of_libc(frame) ? frame_name(frame) : NULL;
  if (!name) return NULL;
  if (strstr(name, "_libc_")) name = strstr(name, "_libc_") + strlen("_libc_");
  name += strspn(name, "_");
  if (strcmp(name, "write") == 0) return "write";
  return strcmp(name, "send") == 0 || strcmp(name, "sendto") == 0 ? "sendto" : NULL;
}

/* The call that a signal's handler has interrupted. Its first arguments are still in place. One
 * that is to restart has its number in the result's register, and has no time limit. */
static CpuState find_interrupted_call(const Threads *threads, const Stack *stack,
                                      const Frame *frame) {
  enum { ARGUMENTS_KEPT = 3, TIME_LIMIT = 3 };
  const Arch *arch = threads->process->arch;
  CpuState cpu = {.system_call = -1};
  frame_registers(stack, frame, &cpu.registers);
  uint64_t *arguments = cpu.system_call_arguments;
  for (int i = 0; i < ARGUMENTS_KEPT; i++)
    arguments[i] = cpu.registers.value[arch->system_call_arguments[i]];
  int64_t result = process_signed_word(threads->process, cpu.registers.value[arch->result]);
  const char *name = arch->system_call_name(result);
  bool is_futex = (result == -EINTR || g_strcmp0(name, "futex") == 0) && arguments[0] &&
                  is_futex_wait(arguments) &&
                  word32(threads, arguments[0]) == (uint32_t)arguments[2];
  if (is_futex) {
    cpu.system_call = number_of_call(arch, "futex");
    arguments[TIME_LIMIT] = !name && wait_may_be_timed(stack, frame);
  } else if (name && frame_is_of_libc(frame) && frame_is_named(frame, name) &&
             !frame_is_named(frame, "thread")) {
    /* Not pthread_kill: it has "read" in its name, and returns the number of that call. */
    cpu.system_call = result;
  } else if (result > 0 && (uint64_t)result < arguments[2] && sending_call_of(frame)) {
    /* It had moved some of its bytes, and returns their count. */
    cpu.system_call = number_of_call(arch, sending_call_of(frame));
  }
  cpu.is_blocked = cpu.system_call >= 0 || (result == -EINTR && frame_is_of_libc(frame));
  return cpu;
}

/* A few calls go on as restart_syscall once the process has been stopped, as by an earlier capture.
 */
static const char *name_resumed_call(const Threads *threads, const Stack *stack,
                                     const uint64_t *arguments) {
  static const char *const others[] = {"poll", "clock_nanosleep", "nanosleep"};
  if (arguments[1] && is_futex_wait(arguments) &&
      process_is_mapped(threads->process, arguments[0]) &&
      process_is_mapped(threads->process, arguments[3]) &&
      word32(threads, arguments[0]) == (uint32_t)arguments[2])
    return "futex";
  for (guint i = 0; i < stack_examined_end(stack) && frame_is_of_libc(stack_frame(stack, i)); i++)
    for (size_t j = 0; j < G_N_ELEMENTS(others); j++)
      if (frame_is_named(stack_frame(stack, i), others[j])) return others[j];
  return "restart_syscall";
}

static Wait read_wait(const Threads *threads, const Stack *stack) {
  const Process *process = threads->process;
  CpuState cpu = stack->thread->cpu;
  Wait wait = {0};
  /* The handler that ended the process may have been run by a thread that was waiting. */
  bool took_signal = (void *)stack->thread == process->core->threads->data &&
                     signal_dumps_core(process->core->signal.number);
  /* That handler may also have raised the signal again and returned, which ends the call. */
  if (took_signal && cpu.system_call < 0 && signal_info_has_sender(&process->core->signal) &&
      process->core->signal.sender == process->core->pid)
    cpu = find_interrupted_call(threads, stack, stack_frame(stack, 0));
  for (guint i = 1, end = took_signal ? stack_examined_end(stack) : 0; !cpu.is_blocked && i < end;
       i++) {
    if (!stack_frame(stack, i - 1)->is_signal_stub) continue;
    cpu = find_interrupted_call(threads, stack, stack_frame(stack, i));
    wait.frame = i;
  }
  if (!cpu.is_blocked) return wait;
  wait.system_call = process->arch->system_call_name(cpu.system_call);
  if (g_strcmp0(wait.system_call, "restart_syscall") == 0)
    wait.system_call = name_resumed_call(threads, stack, cpu.system_call_arguments);
  /* An older RISC-V kernel keeps no copy of the first argument. */
  if (g_strcmp0(wait.system_call, "futex") == 0 && cpu.system_call_arguments[0]) {
    if (!is_futex_wait(cpu.system_call_arguments)) return (Wait){0};
    read_futex(threads, stack, cpu.system_call_arguments, &wait);
    return wait;
  }
  wait.kind = WAIT_SYSTEM_CALL;
  /* Older versions of glibc pause when the kernel refuses a lock. */
  if (g_strcmp0(wait.system_call, "pause") == 0) {
    Wait refused = wait;
    wait_classify(stack, &refused);
    if (refused.kind == WAIT_MUTEX) read_refusal(threads, stack, &refused);
    if (refused.kind == WAIT_MUTEX) return refused;
  }
  wait.has_deadline = call_has_deadline(wait.system_call, cpu.system_call_arguments);
  return wait;
}

Wait *waits_find(const GPtrArray *stacks, const GPtrArray *runtimes) {
  const Process *process = ((const Stack *)stacks->pdata[0])->process;
  g_auto(Threads) threads = threads_index(process);
  g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < stacks->len; i++)
    g_hash_table_insert(indexes, GINT_TO_POINTER(((const Stack *)stacks->pdata[i])->thread->tid),
                        GUINT_TO_POINTER(i + 1));
  Wait *waits = g_new0(Wait, stacks->len);
  for (guint i = 0; i < stacks->len; i++) waits[i] = read_wait(&threads, stacks->pdata[i]);
  FOR_EACH_POINTER (const Runtime, runtime, runtimes)
    if (runtime->language->explain_waits)
      runtime->language->explain_waits(runtime->state, stacks, waits);
  for (guint i = 0; i < stacks->len; i++) {
    void *index = g_hash_table_lookup(indexes, GINT_TO_POINTER(waits[i].owner));
    waits[i].may_have_readers = waits[i].kind == WAIT_RWLOCK && !waits[i].owner;
    waits[i].owner_index = waits[i].owner ? GPOINTER_TO_INT(index) - 1 : -1;
  }
  return waits;
}

GPtrArray *waits_find_cycles(const Wait *waits, guint count) {
  GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  g_autofree guint *walk_of = g_new0(guint, count);
  for (guint start = 0; start < count; start++) {
    int at = (int)start;
    for (; at >= 0 && !walk_of[at]; at = waits[at].has_deadline ? -1 : waits[at].owner_index)
      walk_of[at] = start + 1;
    if (at < 0 || walk_of[at] != start + 1) continue;
    GArray *cycle = g_array_new(FALSE, FALSE, sizeof(int));
    int member = at;
    do g_array_append_val(cycle, member);
    while ((member = waits[member].owner_index) != at);
    g_ptr_array_add(cycles, cycle);
  }
  return cycles;
}
