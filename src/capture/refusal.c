/* The kernel gives one error for all that forbids reading a process. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/capture/live_process.h"

static int ptrace_scope(void) {
  g_autofree char *text = NULL;
  return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL) ? *text - '0'
                                                                                      : 0;
}

static char *find_cause(pid_t pid, const char *status, int reason) {
  g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);
  struct stat file = {0};
  uid_t user = status_number(status, "Uid", 10);
  int scope = ptrace_scope();
  if (*status_field(status, "State") == 'Z') return g_strdup("it has ended");
  if (!*status_field(status, "VmRSS")) return g_strdup("it is a kernel thread, or is ending");
  if (status_number(status, "TracerPid", 10))
    return g_strdup_printf("process %d, such as a debugger or strace, is tracing it already",
                           (int)status_number(status, "TracerPid", 10));
  if (reason != EPERM && reason != EACCES) return g_strdup(g_strerror(reason));
  if (scope == 3) return g_strdup("kernel.yama.ptrace_scope is 3, which forbids it even for root");
  if (geteuid() && user != getuid())
    return g_strdup_printf("it belongs to user %u; run this as root", user);
  if (geteuid() && stat(memory, &file) == 0 && file.st_uid != user)
    return g_strdup("it is set-uid, or has made itself undumpable; run this as root");
  if (geteuid() && scope)
    return g_strdup_printf("kernel.yama.ptrace_scope is %d; run this as root", scope);
  return g_strdup(
      "CAP_SYS_PTRACE is missing, as in most containers, or seccomp or a security module forbids "
      "ptrace");
}

bool process_refusal(pid_t pid, int reason, GError **error) {
  g_autofree char *status = read_proc_file(pid, "status", NULL);
  if (!status) return fail(error, "there is no process %d", pid);
  g_autofree char *cause = find_cause(pid, status, reason);
  return fail(error, "cannot read process %d: %s", pid, cause);
}
