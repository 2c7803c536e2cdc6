#include "unpack.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/base/sparse.h"
#include "regular_file.h"
#include "stream.h"

enum { CHUNK_SIZE = 1 << 20, CHUNKS = 4, LARGEST_IN_MEMORY = 256 << 20 };

GByteArray *unpack_bytes(Bytes packed) {
  g_autoptr(Stream) stream = stream_open(-1, packed);
  g_autoptr(GByteArray) bytes = g_byte_array_new();
  for (size_t got = CHUNK_SIZE; got == CHUNK_SIZE && bytes->len < LARGEST_IN_MEMORY;) {
    guint start = bytes->len;
    got = stream_read(stream, g_byte_array_set_size(bytes, start + CHUNK_SIZE)->data + start,
                      CHUNK_SIZE);
    g_byte_array_set_size(bytes, start + got);
  }
  StreamEnd end = STREAM_WHOLE;
  uint64_t size = 0;
  bool is_sound = stream_finish(stream, "", &end, &size, NULL) && end != STREAM_CUT;
  return is_sound ? g_steal_pointer(&bytes) : NULL;
}

typedef struct {
  uint64_t offset;
  size_t size;
  uint8_t bytes[CHUNK_SIZE];
} Chunk;

/* Writing takes about as long as unpacking, so another thread does it. */
typedef struct {
  int fd;
  Chunk *ring; /* an empty one ends the work */
  sem_t free_chunks, full_chunks;
  int failure; /* an errno */
} Writer;

static void *write_chunks(void *data) {
  Writer *writer = data;
  for (unsigned turn = 0;; turn++) {
    TEMP_FAILURE_RETRY(sem_wait(&writer->full_chunks));
    const Chunk *chunk = &writer->ring[turn % CHUNKS];
    if (!chunk->size) break;
    if (!g_atomic_int_get(&writer->failure) &&
        !write_sparse(writer->fd, bytes_of(chunk->bytes, chunk->size), chunk->offset))
      g_atomic_int_set(&writer->failure, errno);
    sem_post(&writer->free_chunks);
  }
  return NULL;
}

/* Returns the size. What does not start as an ELF file is only unpacked far enough to be named. */
static uint64_t copy_stream(Stream *stream, Writer *writer, UnpackProgress progress) {
  g_autofree Chunk *ring = writer->ring = g_new(Chunk, CHUNKS);
  sem_init(&writer->free_chunks, 0, CHUNKS);
  sem_init(&writer->full_chunks, 0, 0);
  GThread *thread = g_thread_new("unpack", write_chunks, writer);
  uint64_t size = 0;
  for (size_t turn = 0, filled = 1, has_more = true; filled; turn++) {
    TEMP_FAILURE_RETRY(sem_wait(&writer->free_chunks));
    Chunk *chunk = &ring[turn % CHUNKS];
    bool reads = has_more && size <= CORE_MAX_UNPACKED && !g_atomic_int_get(&writer->failure);
    chunk->offset = size;
    chunk->size = filled = reads ? stream_read(stream, chunk->bytes, CHUNK_SIZE) : 0;
    has_more = filled == CHUNK_SIZE && (size || memcmp(chunk->bytes, ELFMAG, SELFMAG) == 0);
    size += filled;
    sem_post(&writer->full_chunks);
    if (progress && reads) progress(size, !has_more);
  }
  g_thread_join(thread);
  return size;
}

/* /tmp is often memory, so it is the last resort. */
static const char *scratch_folder(void) {
  const char *chosen = g_getenv("TMPDIR");
  if (chosen && *chosen) return chosen;
  return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

int core_create_scratch(GError **error) {
  g_autofree char *path = g_build_filename(scratch_folder(), "coreinspect-XXXXXX", NULL);
  int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
  if (fd >= 0)
    unlink(path);
  else
    (void)fail(error, "cannot unpack into %s: %s; set TMPDIR to another folder", scratch_folder(),
               g_strerror(errno));
  return fd;
}

static bool is_standard_input(const char *path) { return strcmp(path, "-") == 0; }

const char *core_input_name(const char *path) {
  return is_standard_input(path) ? "standard input" : path;
}

static bool is_pipe(const char *path) {
  struct stat status;
  if (is_standard_input(path))
    return fstat(STDIN_FILENO, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size;
  return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* A pipe that the user names is read; one that a core names never is. */
int core_open_input(const char *path, GError **error) {
  if (is_standard_input(path) && isatty(STDIN_FILENO))
    return fail(error, "standard input is a terminal, not a core") - 1;
  if (is_standard_input(path)) return dup(STDIN_FILENO);
  int fd = is_pipe(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  return fd >= 0 ? fd : regular_file_open(NULL, path, error);
}

bool core_needs_unpacking(const char *path) {
  if (is_pipe(path)) return true;
  int fd = core_open_input(path, NULL);
  if (fd < 0) return false;
  bool is_wrapped = stream_is_wrapped(fd);
  close(fd);
  return is_wrapped;
}

static uint64_t declared_size(int fd) {
  g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
  return file ? core_extent(bytes_of_mapping(file)).whole : 0;
}

bool core_unpack(const char *path, int scratch, UnpackProgress progress, StreamEnd *end,
                 GError **error) {
  const char *name = core_input_name(path);
  int fd = core_open_input(path, error);
  if (fd < 0) return false;
  g_autoptr(Stream) stream = stream_open(fd, (Bytes){0});
  Writer writer = {.fd = scratch};
  uint64_t size = copy_stream(stream, &writer, progress);
  close(fd);
  if (size > CORE_MAX_UNPACKED)
    return fail(error, "%s unpacks to more than the limit of 1 TiB", name);
  if (!stream_finish(stream, name, end, &size, error)) return false;
  if (*end == STREAM_CUT && stream_has_gone_astray(stream, declared_size(scratch)))
    return fail(
        error, "%s is damaged, so no value in it can be trusted: it unpacks to a wrong size", name);
  if (!writer.failure && ftruncate(scratch, (off_t)size) != 0) writer.failure = errno;
  return !writer.failure ||
         fail(error, "cannot unpack %s into %s: %s; set TMPDIR to a folder with more room", name,
              scratch_folder(), g_strerror(writer.failure));
}
