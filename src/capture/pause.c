#include "coreinspect/capture/pause.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "coreinspect/base/error.h"

/* In microseconds. A thread that can run stops at once, unless the machine is very busy. */
enum { POLL_INTERVAL = 20, WAIT_FOR_SLEEPER = 10000, LONGEST_WAIT = 5000000 };

typedef struct {
  pid_t tid;
  int64_t sleeps;
} Sleeper;

typedef struct {
  LiveProcess *live;
  WhilePaused run;
  void *data;
  GError **error;
  GHashTable *seized; /* NULL for a thread that has yet to be stopped or spared */
  GArray *stopped;
  bool spares_transfers;
  GArray *spared; /* Sleeper */
} Pause;

/* Any stop makes epoll_wait and a few other calls fail with EINTR. This code has the kernel repeat
 * the call, unless a real signal's handler runs. close is the one call that must not be repeated.
 */
static void repeat_interrupted_call(pid_t tid G_GNUC_UNUSED) {
#ifdef __x86_64__
  enum { ERESTARTNOHAND = 514 };
  struct user_regs_struct registers;
  if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0 && (int64_t)registers.orig_rax >= 0 &&
      registers.orig_rax != SYS_close && (int64_t)registers.rax == -EINTR)
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-ERESTARTNOHAND);
#endif
}

/* Its "syscall" file has the call and its arguments, or -1, and then its stack pointer and its pc.
 * False if it is running. */
static bool read_sleeper(pid_t tid, ThreadFacts *thread) {
  g_autofree char *call = read_proc_file(tid, "syscall", NULL);
  g_auto(GStrv) words = g_strsplit(call ? call : "", " ", 0);
  guint count = g_strv_length(words);
  if (count < 3) return false;
  thread->system_call = (int32_t)g_ascii_strtoll(words[0], NULL, 10);
  for (guint i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
    thread->arguments[i] = i + 3 < count ? g_ascii_strtoull(words[i + 1], NULL, 16) : 0;
  thread->sp = g_ascii_strtoull(words[count - 2], NULL, 16);
  thread->pc = g_ascii_strtoull(words[count - 1], NULL, 16);
  return true;
}

/* Such a thread cannot stop now, but will before it runs its own code again. */
static bool sleeps_uninterruptibly(pid_t tid) {
  g_autofree char *status = read_proc_file(tid, "status", NULL);
  return *status_field(status, "State") == 'D';
}

/* A stop would end such a call with only a part of its bytes, and nothing can repeat it. */
static bool is_long_transfer(const ThreadFacts *thread) {
  switch (thread->system_call) {
    case SYS_write:
    case SYS_sendto: return thread->arguments[2] > PIPE_BUF;
    case SYS_recvfrom: return thread->arguments[3] & MSG_WAITALL;
    case SYS_recvmsg: return thread->arguments[2] & MSG_WAITALL;
    case SYS_writev:
    case SYS_sendmsg:
    case SYS_sendfile: return true;
    default: return false;
  }
}

/* How often it has gone to sleep, or -1 if it is awake. */
static int64_t count_sleeps(pid_t tid) {
  g_autofree char *status = read_proc_file(tid, "status", NULL);
  return *status_field(status, "State") == 'S'
             ? (int64_t)status_number(status, "voluntary_ctxt_switches", 10)
             : -1;
}

static bool leave_asleep(Pause *pause, pid_t tid) {
  ThreadFacts *thread = live_process_thread(pause->live, tid);
  Sleeper sleeper = {tid, -1};
  if (pause->spares_transfers && read_sleeper(tid, thread) && is_long_transfer(thread))
    sleeper.sleeps = count_sleeps(tid);
  /* It may have gone on to another call before it was counted. */
  if (sleeper.sleeps >= 0 && read_sleeper(tid, thread))
    return g_array_append_val(pause->spared, sleeper);
  thread->pc = 0;
  return false;
}

/* The stop is only looked at: collecting it would drop a signal that was being delivered. */
static bool await_stop(Pause *pause, pid_t tid, int64_t start) {
  for (;; g_usleep(POLL_INTERVAL)) {
    siginfo_t event = {0};
    if (waitid(P_PID, tid, &event, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) != 0 ||
        (event.si_pid && event.si_code != CLD_TRAPPED))
      return true;
    if (event.si_pid) break;
    int64_t waited = g_get_monotonic_time() - start;
    if (waited > WAIT_FOR_SLEEPER && sleeps_uninterruptibly(tid) &&
        read_sleeper(tid, live_process_thread(pause->live, tid)))
      return true;
    if (waited > LONGEST_WAIT)
      return fail(pause->error, "thread %d of process %d does not stop; is its cgroup frozen?", tid,
                  pause->live->pid);
  }
  repeat_interrupted_call(tid);
  g_array_append_val(pause->stopped, tid);
  return true;
}

static bool has_ended(pid_t tid) {
  g_autofree char *status = read_proc_file(tid, "status", NULL);
  return !*status_field(status, "VmRSS");
}

/* All are seized before one is stopped, so a refusal disturbs none. Those that still run may start
 * more. */
static bool stop_all(Pause *pause) {
  for (guint added = 1; added;) {
    g_autoptr(GArray) threads = process_list_threads(pause->live->pid);
    added = 0;
    FOR_EACH_ELEMENT (const pid_t, tid, threads) {
      void *is_dealt_with = NULL;
      bool is_seized =
          g_hash_table_lookup_extended(pause->seized, GINT_TO_POINTER(*tid), NULL, &is_dealt_with);
      if (is_dealt_with) continue;
      g_hash_table_insert(pause->seized, GINT_TO_POINTER(*tid), pause);
      int reason = is_seized || ptrace(PTRACE_SEIZE, *tid, NULL, NULL) == 0 ? 0 : errno;
      if (reason && !has_ended(*tid)) return process_refusal(*tid, reason, pause->error);
      if (!reason && !leave_asleep(pause, *tid)) g_array_index(threads, pid_t, added++) = *tid;
    }
    g_array_set_size(threads, added);
    FOR_EACH_ELEMENT (const pid_t, tid, threads) ptrace(PTRACE_INTERRUPT, *tid, NULL, NULL);
    int64_t start = g_get_monotonic_time();
    FOR_EACH_ELEMENT (const pid_t, tid, threads)
      if (!await_stop(pause, *tid, start)) return false;
  }
  return live_process_is_there(pause->live) ||
         fail(pause->error, "process %d has ended, or has started another program",
              pause->live->pid);
}

/* If a thread that was spared has run meanwhile, the memory may not be of one moment. */
static void *trace(void *data) {
  enum { TRIES_THAT_SPARE = 2 };
  Pause *pause = data;
  for (int tries = 0;; tries++) {
    pause->spares_transfers = tries < TRIES_THAT_SPARE;
    if (!stop_all(pause) || !pause->run(pause->stopped, pause->data, pause->error)) return NULL;
    g_autoptr(GArray) earlier = g_array_copy(pause->spared);
    g_array_set_size(pause->spared, 0);
    FOR_EACH_ELEMENT (const Sleeper, sleeper, earlier) {
      if (count_sleeps(sleeper->tid) == sleeper->sleeps)
        g_array_append_vals(pause->spared, sleeper, 1);
      else
        g_hash_table_insert(pause->seized, GINT_TO_POINTER(sleeper->tid), NULL);
    }
    if (pause->spared->len == earlier->len) return pause;
  }
}

/* The kernel lets the threads go when their tracer ends, even one that has not stopped yet. */
bool live_process_pause(LiveProcess *live, WhilePaused run, void *data, GError **error) {
  g_autoptr(GHashTable) seized = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) stopped = g_array_new(FALSE, FALSE, sizeof(pid_t));
  g_autoptr(GArray) spared = g_array_new(FALSE, FALSE, sizeof(Sleeper));
  /* Ctrl-Z would leave them stopped with us. */
  sigset_t suspending;
  sigset_t before;
  sigemptyset(&suspending);
  sigaddset(&suspending, SIGTSTP);
  pthread_sigmask(SIG_BLOCK, &suspending, &before);
  bool is_done = g_thread_join(g_thread_new(
      "tracer", trace, &(Pause){live, run, data, error, seized, stopped, .spared = spared}));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return is_done;
}
