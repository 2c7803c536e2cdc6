#include "debuginfod.h"

#include <unistd.h>

#include "config.h"
#include "coreinspect/base/error.h"
#include "coreinspect/image/module.h"

#ifdef HAVE_LIBDEBUGINFOD

#include <elfutils/debuginfod.h>

#include "lazy_library.h"

#define LIBDEBUGINFOD(X) \
  X(debuginfod_begin) X(debuginfod_end) X(debuginfod_find_debuginfo) X(debuginfod_find_executable)

typedef struct {
  LIBDEBUGINFOD(LAZY_MEMBER)
} Client;

static bool load(Client *table) {
  void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  bool is_bound = library;
  if (library) {
    LIBDEBUGINFOD(LAZY_BIND)
  }
  return is_bound;
}

bool debuginfod_check(GError **error) {
  Client client;
  const char *servers = g_getenv("DEBUGINFOD_URLS");
  if (!load(&client))
    return fail(error, "--debuginfod needs its client; install the package libdebuginfod1");
  return (servers && *servers) ||
         fail(error, "--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
}

ElfFile *debuginfod_open(Bytes build_id, bool wants_debug_file) {
  Client client;
  debuginfod_client *session = build_id.size && load(&client) ? client.debuginfod_begin() : NULL;
  if (!session) return NULL;
  g_autofree char *path = NULL;
  int fd =
      (wants_debug_file ? client.debuginfod_find_debuginfo : client.debuginfod_find_executable)(
          session, build_id.data, (int)build_id.size, &path);
  client.debuginfod_end(session);
  if (fd < 0) return NULL;
  close(fd);
  return elf_file_open(NULL, path, NULL);
}

#else

bool debuginfod_check(GError **error) {
  return fail(error,
              "this build has no --debuginfod; install libdebuginfod-dev and build it again");
}

ElfFile *debuginfod_open(Bytes build_id G_GNUC_UNUSED, bool wants_debug_file G_GNUC_UNUSED) {
  return NULL;
}

#endif
