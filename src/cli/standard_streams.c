#include "standard_streams.h"

#include <fcntl.h>
#include <unistd.h>

void standard_streams_reserve(void) {
  /* Read-only, so that a report which goes nowhere is still an error. */
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0) open("/", O_RDONLY);
}
