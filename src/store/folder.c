#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/base/sparse.h"

/* `batch` passes over hidden files. */
#define UNFINISHED ".unfinished"
#define COUNTS "counts.json"

enum {
  SAFELY = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
  LARGEST_REPORT = 256 << 20,
  MOST_LEFT_FREE = 256 << 20,
  MOST_COUNTED_SIGNATURES = 1000
};

bool folder_open(Folder *folder, const char *path, GError **error) {
  *folder = (Folder){path, -1, -1};
  return (g_mkdir_with_parents(path, 0755) == 0 &&
          (folder->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)) >= 0 &&
          (folder->lock = openat(folder->fd, ".lock", O_RDWR | O_CREAT | SAFELY, 0600)) >= 0 &&
          TEMP_FAILURE_RETRY(flock(folder->lock, LOCK_EX)) == 0) ||
         fail(error, "cannot use the folder %s: %s", path, g_strerror(errno));
}

void folder_close(Folder *folder) {
  if (folder->lock >= 0) close(folder->lock);
  if (folder->fd >= 0) close(folder->fd);
}

int folder_begin_file(const Folder *folder) {
  unlinkat(folder->fd, UNFINISHED, 0);
  return openat(folder->fd, UNFINISHED, O_WRONLY | O_CREAT | O_EXCL | SAFELY, 0600);
}

bool folder_end_file(const Folder *folder, int fd, const char *name, const Crash *owner) {
  /* Where owners cannot be changed, the file stays root's. */
  bool is_given G_GNUC_UNUSED = owner && fchown(fd, owner->owner, owner->group) == 0;
  bool is_named = name && fsync(fd) == 0 && renameat(folder->fd, UNFINISHED, folder->fd, name) == 0;
  int reason = errno;
  close(fd);
  if (!is_named) unlinkat(folder->fd, UNFINISHED, 0);
  errno = reason;
  return is_named;
}

bool folder_write(const Folder *folder, const char *name, const GString *text, const Crash *owner) {
  int fd = folder_begin_file(folder);
  if (fd < 0) return false;
  return folder_end_file(folder, fd, write_sparse_file(fd, text) ? name : NULL, owner);
}

json_t *folder_read_json(const Folder *folder, const char *name) {
  struct stat file;
  int fd = openat(folder->fd, name, O_RDONLY | SAFELY);
  if (fd < 0) return NULL;
  FILE *stream = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= LARGEST_REPORT
                     ? fdopen(fd, "r")
                     : NULL;
  json_t *tree = stream ? json_loadf(stream, 0, NULL) : NULL;
  if (stream ? fclose(stream) : close(fd)) g_clear_pointer(&tree, json_decref);
  return tree;
}

uint64_t folder_free_space(const char *path) {
  struct statvfs disk;
  /* Some file systems have no size. */
  if (statvfs(path, &disk) != 0 || !disk.f_blocks) return INT64_MAX;
  uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
  return available -
         MIN(available, MIN((uint64_t)disk.f_blocks * disk.f_frsize / 20, MOST_LEFT_FREE));
}

uint64_t folder_size_of_counts(const Folder *folder) {
  struct stat file = {0};
  fstatat(folder->fd, COUNTS, &file, AT_SYMLINK_NOFOLLOW);
  return size_on_disk(file.st_size);
}

/* The file is a result of `batch`, which `batch` adds to what else it finds. */
bool folder_count(const Folder *folder, const json_t *report) {
  g_autoptr(Tally) tally = tally_create();
  g_autoptr(json_t) before = folder_read_json(folder, COUNTS);
  tally_add(tally, json_object_get(before, "groups"));
  g_autoptr(json_t) digest = json_object_get(report, "crash") && !tally_objection(report)
                                 ? tally_digest(report, "")
                                 : NULL;
  if (!tally_has_room_for(tally, digest, MOST_COUNTED_SIGNATURES)) {
    json_decref(digest);
    digest = json_pack("[{ss si ss s[] ss ss ss}]", "signature", NO_SIGNATURE, "count", 1, "kind",
                       "unknown", "frames", "executable", "any program", "summary",
                       "counted without a signature", "example", "");
  }
  tally_add(tally, digest);
  g_autoptr(json_t) after = tally_report(tally);
  tally_report_withhold(after, SHOWN_BY_DEFAULT);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *dumped = json_dumps(after, JSON_COMPACT);
  return folder_write(folder, COUNTS, g_string_append(text, dumped), NULL);
}
