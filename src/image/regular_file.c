#include "regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/image/root.h"

static int open_under(const char *root, const char *path, int flags) {
  return root ? root_open(root, path, flags | O_CLOEXEC) : open(path, flags | O_CLOEXEC);
}

static bool check_regular(const char *root, const char *path, GError **error) {
  int fd = open_under(root, path, O_PATH);
  if (fd < 0) return fail(error, "cannot open %s: %s", path, g_strerror(errno));
  struct stat status;
  bool known = fstat(fd, &status) == 0;
  close(fd);
  if (known && S_ISDIR(status.st_mode)) return fail(error, "%s is a directory", path);
  if (!known || !S_ISREG(status.st_mode)) return fail(error, "%s is not a regular file", path);
  return status.st_size > 0 || fail(error, "%s is empty", path);
}

int regular_file_open(const char *root, const char *path, GError **error) {
  if (!check_regular(root, path, error)) return -1;
  int fd = open_under(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (fd < 0) (void)fail(error, "cannot read %s: %s", path, g_strerror(errno));
  return fd;
}

GMappedFile *regular_file_map(const char *root, const char *path, bool is_writable) {
  int fd = regular_file_open(root, path, NULL);
  if (fd < 0) return NULL;
  GMappedFile *file = g_mapped_file_new_from_fd(fd, is_writable, NULL);
  close(fd);
  return file;
}
