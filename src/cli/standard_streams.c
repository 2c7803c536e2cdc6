#include "standard_streams.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel gives it this limit, by which it knows a handler that crashes itself. */
bool is_run_by_kernel(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_CORE, &limit) == 0 && limit.rlim_max == 1;
}

void standard_streams_reserve(void) {
  /* Read-only, so that a report which goes nowhere is still an error. A handler has only the
   * kernel's log to complain in. */
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0 &&
        (fd != STDERR_FILENO || !is_run_by_kernel() || open("/dev/kmsg", O_WRONLY) < 0) &&
        open("/dev/null", O_RDONLY) < 0)
      open("/", O_RDONLY);
}
