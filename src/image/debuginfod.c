#include "debuginfod.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"
#include "coreinspect/base/error.h"
#include "coreinspect/image/module.h"

#ifdef HAVE_LIBDEBUGINFOD

#include <elfutils/debuginfod.h>

#include "coreinspect/base/lazy_library.h"

#define LIBDEBUGINFOD(X) \
  X(debuginfod_begin)    \
  X(debuginfod_end)      \
  X(debuginfod_set_verbose_fd) X(debuginfod_find_debuginfo) X(debuginfod_find_executable)

typedef struct {
  LIBDEBUGINFOD(LAZY_MEMBER)
} Client;

DEFINE_LAZY_LOADER(load, Client, "libdebuginfod.so.1", LIBDEBUGINFOD)

bool debuginfod_check(GError **error) {
  Client client;
  const char *servers = g_getenv("DEBUGINFOD_URLS");
  if (!load(&client))
    return fail(error, "--debuginfod needs its client; install the package libdebuginfod1");
  return (servers && *servers) ||
         fail(error, "--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
}

static char *find_in_log(const char *log, const char *pattern) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, log, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Older clients take most errors for "not found", and only their log tells which it was. They
 * also leave an empty file, which would make the next runs skip the server in silence. */
static char *find_logged_error(int log_fd, Bytes build_id, const char *kind) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(log_fd, FALSE, NULL);
  Bytes bytes = mapped ? bytes_of_mapping(mapped) : (Bytes){0};
  g_autofree char *log = g_strndup(bytes.size ? (const char *)bytes.data : "", bytes.size);
  char *failure =
      find_in_log(log, "server response .*\nurl \\d+ (?!.*error: 404|Could.* open file)(.+)");
  if (!failure) return NULL;
  g_autofree char *cache = find_in_log(log, "checking cache dir (.*)");
  g_autofree char *id = bytes_to_hex(build_id);
  g_autofree char *mark = cache ? g_build_filename(cache, id, kind, NULL) : NULL;
  struct stat file;
  if (mark && lstat(mark, &file) == 0 && S_ISREG(file.st_mode) && !file.st_size) unlink(mark);
  return failure;
}

ElfFile *debuginfod_open(Module *module, Bytes build_id, bool wants_debug_file) {
  Client client;
  if (!module->search->may_fetch || !build_id.size || module->fetch_failure || !load(&client))
    return NULL;
  debuginfod_client *session = client.debuginfod_begin();
  if (!session) return NULL;
  int log_fd = memfd_create("debuginfod", MFD_CLOEXEC);
  client.debuginfod_set_verbose_fd(session, log_fd);
  g_autofree char *path = NULL;
  int fd =
      (wants_debug_file ? client.debuginfod_find_debuginfo : client.debuginfod_find_executable)(
          session, build_id.data, (int)build_id.size, &path);
  client.debuginfod_end(session);
  if (fd < 0)
    module->fetch_failure =
        find_logged_error(log_fd, build_id, wants_debug_file ? "debuginfo" : "executable");
  if (fd < 0 && fd != -ENOENT && !module->fetch_failure)
    module->fetch_failure = g_strdup(g_strerror(-fd));
  close(log_fd);
  if (fd < 0) return NULL;
  close(fd);
  g_autoptr(GError) error = NULL;
  g_autoptr(ElfFile) file = elf_file_open(NULL, path, &error);
  if (file && !file->damage) return g_steal_pointer(&file);
  module->fetch_failure = g_strdup(file ? file->damage : error->message);
  return NULL;
}

#else

bool debuginfod_check(GError **error) {
  return fail(error,
              "this build has no --debuginfod; install libdebuginfod-dev and build it again");
}

ElfFile *debuginfod_open(Module *module G_GNUC_UNUSED, Bytes build_id G_GNUC_UNUSED,
                         bool wants_debug_file G_GNUC_UNUSED) {
  return NULL;
}

#endif
