#include "coreinspect/image/root.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#endif

enum { MOST_LINKS = 40, AS_DIRECTORY = O_PATH | O_DIRECTORY | O_CLOEXEC };

static struct {
  const char *path;
  int directory, mounts;
  GHashTable *files; /* the name of a descriptor, for each path */
} held;

void root_hold(const char *root) {
  if (!root || held.path || (held.directory = open(root, AS_DIRECTORY)) < 0) return;
  held.path = g_intern_string(root);
  /* A container's volumes are unmounted when the last user of its namespace goes. */
  g_autofree char *plain = g_canonicalize_filename(root, NULL);
  if (!g_pattern_match_simple("/proc/*/root", plain)) return;
  g_autofree char *mounts = g_canonicalize_filename("../ns/mnt", plain);
  held.mounts = open(mounts, O_RDONLY | O_CLOEXEC);
}

void root_hold_file(const char *path, int fd) {
  if (!held.files) held.files = g_hash_table_new(g_str_hash, g_str_equal);
  if (g_hash_table_contains(held.files, path))
    close(fd);
  else
    g_hash_table_insert(held.files, g_strdup(path), g_strdup_printf("/proc/self/fd/%d", fd));
}

/* Turns `path` into one that has no link and no "..", as seen from `directory`. */
static char *resolve(int directory, const char *path) {
  g_autoptr(GString) done = g_string_new(".");
  g_autoptr(GString) rest = g_string_new(path);
  for (int links = 0; rest->len;) {
    size_t length = strcspn(rest->str, "/");
    g_autofree char *name = g_strndup(rest->str, length);
    g_string_erase(rest, 0, (gssize)MIN(length + 1, rest->len));
    size_t parent = done->len;
    if (strcmp(name, "..") == 0 && parent > 1)
      g_string_truncate(done, strrchr(done->str, '/') - done->str);
    if (g_strv_contains((const char *[]){"", ".", "..", NULL}, name)) continue;
    g_string_append_printf(done, "/%s", name);
    char target[PATH_MAX];
    ssize_t size = readlinkat(directory, done->str, target, sizeof target);
    if (size < 0 && errno == EINVAL) continue;
    if (size >= 0 && ++links > MOST_LINKS) errno = ELOOP;
    if (size < 0 || links > MOST_LINKS) return NULL;
    g_string_prepend_len(g_string_prepend_c(rest, '/'), target, size);
    g_string_truncate(done, *rest->str == '/' ? 1 : parent);
  }
  return g_strdup(done->str);
}

/* A step at a time, so that a link which is planted meanwhile is not followed. */
static int open_without_links(int directory, const char *path, int flags) {
  g_auto(GStrv) names = g_strsplit(path, "/", 0);
  int fd = directory;
  for (char **name = names; *name && fd >= 0; name++) {
    int parent = fd;
    fd = openat(parent, *name, (name[1] ? AS_DIRECTORY : flags) | O_NOFOLLOW);
    if (parent != directory) close(parent);
  }
  return fd;
}

static int open_inside(int directory, const char *path, int flags) {
#ifdef RESOLVE_IN_ROOT
  struct open_how how = {.flags = flags, .resolve = RESOLVE_IN_ROOT};
  int fd = (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
  /* Linux has it since 5.6, older sandboxes forbid it, and it gives up if anything is renamed. */
  if (fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN)) return fd;
#endif
  g_autofree char *plain = resolve(directory, path);
  return plain ? open_without_links(directory, plain, flags) : -1;
}

int root_open(const char *root, const char *path, int flags) {
  bool is_held = g_strcmp0(root, held.path) == 0;
  const char *file = is_held && held.files ? g_hash_table_lookup(held.files, path) : NULL;
  if (file) return open(file, flags);
  int directory = is_held ? held.directory : open(root, AS_DIRECTORY);
  if (directory < 0) return -1;
  int fd = open_inside(directory, path, flags);
  int reason = errno;
  if (!is_held) close(directory);
  errno = reason;
  return fd;
}
