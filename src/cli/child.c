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
  /* A core of ours would hold the secrets of the core that it was reading. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

bool child_start(Child *child, void (*run)(int socket, void *data), void *data, GError **error) {
  int sockets[2];
  pid_t parent = getpid();
  fflush(NULL);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 || (child->pid = fork()) < 0)
    return fail(error, "cannot start a worker process: %s", g_strerror(errno));
  close(sockets[child->pid ? 1 : 0]);
  child->socket = sockets[0];
  if (child->pid) return true;
  confine(parent);
  run(sockets[1], data);
  exit(EXIT_SUCCESS);
}

char *child_stop(Child *child, bool has_overrun) {
  int status = 0;
  /* Later children have inherited this end, so closing it would not be noticed. */
  shutdown(child->socket, SHUT_RDWR);
  close(child->socket);
  if (has_overrun) kill(child->pid, SIGKILL);
  while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR) continue;
  child->pid = 0;
  if (has_overrun) return g_strdup("reached its time limit (see --timeout)");
  if (WIFEXITED(status))
    return WEXITSTATUS(status) ? g_strdup_printf("failed with status %d", WEXITSTATUS(status))
                               : NULL;
  g_autofree char *name = signal_name(WTERMSIG(status));
  return g_strdup_printf("was ended by %s", name);
}

bool message_send(int socket, const char *bytes, size_t size) {
  const Bytes parts[] = {{(const uint8_t *)&size, sizeof size}, {(const uint8_t *)bytes, size}};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    for (Cursor left = cursor_over(parts[i]); left.left;) {
      ssize_t sent = send(socket, left.at, left.left, MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return false;
      cursor_take(&left, MAX(sent, 0));
    }
  }
  return true;
}

static bool receive(int socket, void *buffer, size_t size, int64_t deadline, bool *has_overrun) {
  for (size_t done = 0; done < size;) {
    int64_t wait =
        deadline ? CLAMP((deadline - g_get_monotonic_time()) / 1000 + 1, 0, INT_MAX) : -1;
    *has_overrun = poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, (int)wait) == 0;
    ssize_t got = *has_overrun ? 0 : recv(socket, (char *)buffer + done, size - done, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN)) return false;
    done += MAX(got, 0);
  }
  return true;
}

GString *message_receive(int socket, int64_t deadline, bool *has_overrun) {
  size_t size = 0;
  if (!receive(socket, &size, sizeof size, deadline, has_overrun)) return NULL;
  g_autoptr(GString) message = g_string_set_size(g_string_new(NULL), size);
  return receive(socket, message->str, size, deadline, has_overrun) ? g_steal_pointer(&message)
                                                                    : NULL;
}
