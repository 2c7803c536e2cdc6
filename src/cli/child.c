#include "child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "coreinspect/base/error.h"

static void confine(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  /* A core of ours would hold the secrets of the core that it was reading. Unlike 0, this limit
   * also keeps the kernel from giving one to a handler. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
}

Child child_limits(const Options *options) {
  double seconds = options->timeout > 0 ? MIN(options->timeout, INT_MAX) : INT_MAX;
  return (Child){
      .deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC),
      .max_memory = options->max_memory > 0 ? (uint64_t)options->max_memory << 20 : UINT64_MAX};
}

bool child_start(Child *child, int (*run)(int socket, void *data), void *data, GError **error) {
  int sockets[2];
  pid_t parent = getpid();
  fflush(NULL);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 || (child->pid = fork()) < 0)
    return fail(error, "cannot start a worker process: %s", g_strerror(errno));
  close(sockets[child->pid ? 1 : 0]);
  child->socket = sockets[0];
  if (child->pid) return true;
  confine(parent);
  exit(run(sockets[1], data));
}

/* A resource limit would count the core and every mapped debug file, so this watches instead. */
static uint64_t memory_of(GPid pid) {
  g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL)) return 0;
  char *next = text;
  uint64_t pages[3];
  for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) pages[i] = g_ascii_strtoull(next, &next, 10);
  return (pages[1] - MIN(pages[1], pages[2])) * sysconf(_SC_PAGESIZE);
}

bool child_has_overrun(Child *child) {
  if (g_get_monotonic_time() >= child->deadline)
    child->limit_reached = "reached its time limit (see --timeout)";
  if (memory_of(child->pid) > child->max_memory)
    child->limit_reached = "reached its memory limit (see --max-memory)";
  return child->limit_reached;
}

GString *child_receive(Child *child) {
  while (!child->limit_reached) {
    int64_t left = (child->deadline - g_get_monotonic_time()) / 1000;
    if (poll(&(struct pollfd){.fd = child->socket, .events = POLLIN}, 1,
             (int)CLAMP(left, 0, CHILD_WATCH_INTERVAL)) > 0)
      return message_receive(child->socket);
    child_has_overrun(child);
  }
  return NULL;
}

char *child_stop(Child *child) {
  /* Later children have inherited this end, so closing it would not be noticed. */
  shutdown(child->socket, SHUT_RDWR);
  close(child->socket);
  if (child->limit_reached) kill(child->pid, SIGKILL);
  while (waitpid(child->pid, &child->status, 0) < 0 && errno == EINTR) continue;
  child->pid = 0;
  if (child->limit_reached) return g_strdup(child->limit_reached);
  if (WIFEXITED(child->status))
    return g_strdup_printf("failed with status %d", WEXITSTATUS(child->status));
  g_autofree char *name = signal_name(WTERMSIG(child->status));
  return g_strdup_printf("crashed with %s", name);
}

bool message_send(int socket, const char *bytes, size_t size) {
  const Bytes parts[] = {bytes_of(&size, sizeof size), bytes_of(bytes, size)};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    for (Cursor left = cursor_over(parts[i]); left.left;) {
      ssize_t sent = send(socket, left.at, left.left, MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return false;
      cursor_take(&left, MAX(sent, 0));
    }
  }
  return true;
}

static bool receive(int socket, void *buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got = recv(socket, (char *)buffer + done, size - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    done += MAX(got, 0);
  }
  return true;
}

GString *message_receive(int socket) {
  size_t size = 0;
  if (!receive(socket, &size, sizeof size)) return NULL;
  g_autoptr(GString) message = g_string_set_size(g_string_new(NULL), size);
  return receive(socket, message->str, size) ? g_steal_pointer(&message) : NULL;
}
