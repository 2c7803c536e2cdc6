#include "run_program.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/capture/snapshot.h"
#include "coreinspect/image/core.h"

static void prepare_child(void *unused G_GNUC_UNUSED) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  struct rlimit limit;
  if (getrlimit(RLIMIT_CORE, &limit) == 0)
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, limit.rlim_max});
}

bool run_tool(char **words, bool *succeeded, char **output, GError **error) {
  g_autofree char *printed = NULL;
  g_autofree char *complained = NULL;
  int status = 0;
  /* A compiler that crashes would take longer over its backtrace than over the build. */
  g_auto(GStrv) environment =
      g_environ_setenv(g_get_environ(), "LLVM_DISABLE_SYMBOLIZATION", "1", FALSE);
  if (!g_spawn_sync(NULL, words, environment, G_SPAWN_SEARCH_PATH, prepare_child, NULL, &printed,
                    &complained, &status, error))
    return false;
  *succeeded = status == 0;
  *output = g_strconcat(printed, complained, NULL);
  return true;
}

typedef struct {
  pid_t pid; /* also of its process group */
  gint64 deadline;
  pthread_mutex_t lock;
  pthread_cond_t ended;
  bool is_over, timed_out;
} Run;

static void prepare_traced_child(void *unused) {
  prepare_child(unused);
  setpgid(0, 0);
  /* With the same addresses in every run, only the build decides whether it crashes. */
  personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
  if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0) _exit(errno);
}

static void *watch_clock(void *data) {
  Run *run = data;
  pthread_mutex_lock(&run->lock);
  struct timespec end = {run->deadline / G_USEC_PER_SEC, run->deadline % G_USEC_PER_SEC * 1000};
  while (!run->is_over && !pthread_cond_clockwait(&run->ended, &run->lock, CLOCK_MONOTONIC, &end))
    continue;
  run->timed_out = !run->is_over;
  if (run->timed_out) kill(run->pid, SIGKILL);
  pthread_mutex_unlock(&run->lock);
  return NULL;
}

/* False if the time was up first. */
static bool stop_clock(Run *run) {
  pthread_mutex_lock(&run->lock);
  run->is_over = true;
  bool is_in_time = !run->timed_out;
  pthread_cond_signal(&run->ended);
  pthread_mutex_unlock(&run->lock);
  return is_in_time;
}

/* Other threads of this process have children of their own to wait for. */
static pid_t wait_for(pid_t tid, int *status) {
  return TEMP_FAILURE_RETRY(waitpid(tid, status, __WALL | __WNOTHREAD));
}

static bool would_dump_core(pid_t tid, int number) {
  if (!signal_dumps_core(number)) return false;
  g_autofree char *status = read_proc_file(tid, "status", NULL);
  return status && !((status_number(status, "SigCgt", 16) | status_number(status, "SigIgn", 16)) >>
                         (number - 1) &
                     1);
}

static GArray *stop_threads(pid_t pid, pid_t crashed) {
  g_autoptr(GArray) signalled = g_array_new(FALSE, FALSE, sizeof(pid_t));
  g_autoptr(GArray) threads = process_list_threads(pid);
  FOR_EACH_ELEMENT (const pid_t, tid, threads)
    if (*tid != crashed && syscall(SYS_tgkill, pid, *tid, SIGSTOP) == 0)
      g_array_append_val(signalled, *tid);
  GArray *stopped = g_array_new(FALSE, FALSE, sizeof(pid_t));
  g_array_append_val(stopped, crashed);
  for (guint i = 0; i < signalled->len; i++) {
    int status = 0;
    pid_t tid = g_array_index(signalled, pid_t, i);
    siginfo_t peeked;
    /* Only peeks, so that the main loop still learns of a thread that ended. */
    if (waitid(P_PID, tid, &peeked, WSTOPPED | WEXITED | WNOWAIT | __WALL) == 0 &&
        peeked.si_code == CLD_TRAPPED && wait_for(tid, &status) == tid)
      g_array_append_val(stopped, tid);
  }
  return stopped;
}

static bool write_core(const char *path, pid_t pid, const GArray *threads, const siginfo_t *signal,
                       GError **error) {
  g_autoptr(LiveProcess) live = live_process_open(pid, error);
  g_autoptr(Snapshot) snapshot = live ? snapshot_prepare(live, error) : NULL;
  if (!snapshot) return false;
  int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (fd < 0) return fail(error, "cannot write the core %s: %s", path, g_strerror(errno));
  bool is_written = snapshot_write_whole(snapshot, threads, signal, fd, error);
  close(fd);
  return is_written;
}

/* Lets the program run until all of its threads are gone. */
static bool follow(Run *run, const char *core_path, Outcome *outcome, GError **error) {
  bool is_ok = true;
  bool has_crashed = false;
  int status = 0;
  for (pid_t tid; (tid = wait_for(-1, &status)) > 0;) {
    if (!WIFSTOPPED(status)) {
      if (tid != run->pid) continue;
      if (!has_crashed)
        *outcome = WIFEXITED(status) ? (Outcome){RUN_EXITED, WEXITSTATUS(status), NULL}
                                     : (Outcome){RUN_KILLED, WTERMSIG(status), NULL};
      break;
    }
    siginfo_t signal;
    /* Other stops are ptrace's own events, and those that new threads start with. */
    bool is_signal = status >> 16 == 0 && WSTOPSIG(status) != SIGSTOP &&
                     ptrace(PTRACE_GETSIGINFO, tid, NULL, &signal) == 0;
    if (has_crashed || !is_signal || !would_dump_core(tid, signal.si_signo)) {
      ptrace(PTRACE_CONT, tid, NULL, (void *)(intptr_t)(is_signal ? WSTOPSIG(status) : 0));
      continue;
    }
    g_autoptr(GArray) threads = stop_threads(run->pid, tid);
    /* Another thread may have ended the process in the meantime. */
    has_crashed = ptrace(PTRACE_GETSIGINFO, tid, NULL, &signal) == 0 && stop_clock(run);
    if (has_crashed) {
      *outcome = (Outcome){RUN_CRASHED, signal.si_signo, NULL};
      is_ok = write_core(core_path, run->pid, threads, &signal, error);
    }
    kill(run->pid, SIGKILL);
  }
  return is_ok;
}

bool run_program(char **words, double seconds, const char *core_path, Outcome *outcome,
                 GError **error) {
  Run run = {.deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC),
             .lock = PTHREAD_MUTEX_INITIALIZER,
             .ended = PTHREAD_COND_INITIALIZER};
  int status = 0;
  if (!g_spawn_async(
          NULL, words, NULL,
          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
          prepare_traced_child, NULL, &run.pid, error))
    return false;
  if (wait_for(run.pid, &status) < 0 || !WIFSTOPPED(status))
    return fail(error,
                "cannot trace the program to take its core: %s; ptrace must be allowed, and "
                "coreinspect must not itself be traced",
                WIFEXITED(status) ? g_strerror(WEXITSTATUS(status)) : "it was killed");
  ptrace(PTRACE_SETOPTIONS, run.pid, NULL,
         (void *)(PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL));
  ptrace(PTRACE_CONT, run.pid, NULL, NULL);
  GThread *clock = g_thread_new("time limit", watch_clock, &run);
  *outcome = (Outcome){RUN_KILLED, SIGKILL, NULL};
  bool is_ok = follow(&run, core_path, outcome, error);
  if (!stop_clock(&run) && outcome->ending == RUN_KILLED)
    *outcome = (Outcome){RUN_TIMED_OUT, 0, NULL};
  g_thread_join(clock);
  /* Its children, which share its process group, must not outlive it. */
  kill(-run.pid, SIGKILL);
  return is_ok;
}
