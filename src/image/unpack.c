#include "unpack.h"

#include <archive.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "lazy_library.h"

enum { PAGE_SIZE = 4096, CHUNK_SIZE = 1 << 20, CHUNKS = 4, LARGEST_IN_MEMORY = 256 << 20 };

/* clang-format off */
#define LIBARCHIVE(X) \
  X(archive_read_new) X(archive_read_free) \
  X(archive_read_open) X(archive_read_open_memory) \
  X(archive_read_next_header) X(archive_read_data) \
  X(archive_error_string) X(archive_read_support_format_raw) \
  X(archive_read_support_filter_gzip) X(archive_read_support_filter_xz) \
  X(archive_read_support_filter_zstd) X(archive_read_support_filter_lz4)
/* clang-format on */

typedef struct {
  LIBARCHIVE(LAZY_MEMBER)
  struct archive *archive;
} Stream;

static bool stream_create(Stream *table, GError **error) {
  void *library = dlopen("libarchive.so.13", RTLD_LAZY);
  bool is_bound = library;
  if (library) {
    LIBARCHIVE(LAZY_BIND)
  }
  if (!is_bound) return fail(error, "unpacking needs libarchive; install the package libarchive13");
  struct archive *archive = table->archive = table->archive_read_new();
  table->archive_read_support_format_raw(archive);
  table->archive_read_support_filter_gzip(archive);
  table->archive_read_support_filter_xz(archive);
  table->archive_read_support_filter_zstd(archive);
  table->archive_read_support_filter_lz4(archive);
  return true;
}

static void stream_clear(Stream *stream) {
  if (stream->archive) stream->archive_read_free(stream->archive);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

static bool stream_begin(const Stream *stream, int opened) {
  struct archive_entry *entry = NULL;
  return opened == ARCHIVE_OK &&
         stream->archive_read_next_header(stream->archive, &entry) == ARCHIVE_OK;
}

/* A failed read loses what it had gathered, so this asks for a little at a time. */
static size_t stream_fill(const Stream *stream, uint8_t *buffer, size_t size) {
  enum { STEP = 16 << 10 };
  size_t done = 0;
  for (la_ssize_t got;
       done < size && (got = stream->archive_read_data(stream->archive, buffer + done,
                                                       MIN(size - done, STEP))) > 0;)
    done += got;
  return done;
}

GByteArray *unpack_bytes(Bytes packed) {
  g_auto(Stream) stream = {0};
  if (!stream_create(&stream, NULL) ||
      !stream_begin(&stream,
                    stream.archive_read_open_memory(stream.archive, packed.data, packed.size)))
    return NULL;
  GByteArray *bytes = g_byte_array_new();
  for (size_t got = CHUNK_SIZE; got == CHUNK_SIZE && bytes->len < LARGEST_IN_MEMORY;) {
    guint start = bytes->len;
    got = stream_fill(&stream, g_byte_array_set_size(bytes, start + CHUNK_SIZE)->data + start,
                      CHUNK_SIZE);
    g_byte_array_set_size(bytes, start + got);
  }
  return bytes;
}

typedef struct {
  FILE *file;
  bool is_apport;
  char *buffer;
  size_t room;
} Source;

/* apport writes "Key: value" lines, and the core as indented lines of base64, each by itself. */
static bool find_apport_core(Source *source) {
  while (getline(&source->buffer, &source->room, source->file) > 0)
    if (g_str_has_prefix(source->buffer, "CoreDump: base64")) return true;
  return false;
}

static la_ssize_t read_source(struct archive *archive G_GNUC_UNUSED, void *data,
                              const void **block) {
  Source *source = data;
  gsize size = 0;
  if (!source->is_apport)
    size = fread(source->buffer, 1, source->room, source->file);
  else if (getline(&source->buffer, &source->room, source->file) > 2 && source->buffer[0] == ' ')
    g_base64_decode_inplace(source->buffer, &size);
  *block = source->buffer;
  return (la_ssize_t)size;
}

typedef struct {
  uint64_t offset;
  size_t size;
  uint8_t bytes[CHUNK_SIZE];
} Chunk;

/* Writing takes about as long as unpacking, so another thread does it. */
typedef struct {
  int fd;
  GAsyncQueue *free_chunks, *full_chunks;
  int failure; /* an errno */
} Writer;

static bool is_zero_page(const Chunk *chunk, size_t at) {
  return !chunk->bytes[at] && memcmp(chunk->bytes + at, chunk->bytes + at + 1,
                                     MIN(PAGE_SIZE, chunk->size - at) - 1) == 0;
}

static void write_chunk(Writer *writer, const Chunk *chunk) {
  for (size_t start = 0, end = 0; start < chunk->size && !g_atomic_int_get(&writer->failure);
       start = end + PAGE_SIZE) {
    for (end = start; end < chunk->size && !is_zero_page(chunk, end);) end += PAGE_SIZE;
    ssize_t size = (ssize_t)(MIN(end, chunk->size) - start);
    ssize_t written =
        size ? pwrite(writer->fd, chunk->bytes + start, size, (off_t)(chunk->offset + start)) : 0;
    if (written != size) g_atomic_int_set(&writer->failure, written < 0 ? errno : ENOSPC);
  }
}

static void *write_chunks(void *data) {
  Writer *writer = data;
  for (void *chunk; (chunk = g_async_queue_pop(writer->full_chunks)) != writer;) {
    write_chunk(writer, chunk);
    g_async_queue_push(writer->free_chunks, chunk);
  }
  return NULL;
}

/* Returns the size. What does not start as an ELF file is only unpacked far enough to be named. */
static uint64_t copy_stream(const Stream *stream, Writer *writer, UnpackProgress progress) {
  g_autoptr(GAsyncQueue) free_chunks = writer->free_chunks = g_async_queue_new_full(g_free);
  for (int i = 0; i < CHUNKS; i++) g_async_queue_push(free_chunks, g_new(Chunk, 1));
  g_autoptr(GAsyncQueue) full_chunks = writer->full_chunks = g_async_queue_new();
  GThread *thread = g_thread_new("unpack", write_chunks, writer);
  uint64_t size = 0;
  for (bool has_more = true;
       has_more && size <= CORE_MAX_UNPACKED && !g_atomic_int_get(&writer->failure);) {
    Chunk *chunk = g_async_queue_pop(free_chunks);
    chunk->offset = size;
    chunk->size = stream_fill(stream, chunk->bytes, CHUNK_SIZE);
    has_more = chunk->size == CHUNK_SIZE && (size || memcmp(chunk->bytes, ELFMAG, SELFMAG) == 0);
    size += chunk->size;
    g_async_queue_push(full_chunks, chunk);
    if (progress) progress(size, !has_more);
  }
  g_async_queue_push(full_chunks, writer);
  g_thread_join(thread);
  return size;
}

static bool unpack(Source *source, const char *name, Writer *writer, UnpackProgress progress,
                   GError **error) {
  int first = getc(source->file);
  if (first == EOF) return fail(error, "%s is empty", name);
  ungetc(first, source->file);
  /* No core and no compressed stream starts with a letter, but "ProblemType:" does. */
  source->is_apport = g_ascii_isupper(first);
  if (source->is_apport && !find_apport_core(source))
    return fail(error, "%s is not a core file, nor an apport report with a CoreDump", name);
  g_auto(Stream) stream = {0};
  if (!stream_create(&stream, error)) return false;
  uint64_t size = stream_begin(&stream, stream.archive_read_open(stream.archive, source, NULL,
                                                                 read_source, NULL))
                      ? copy_stream(&stream, writer, progress)
                      : 0;
  const char *damage = stream.archive_error_string(stream.archive);
  if (!writer->failure && ftruncate(writer->fd, (off_t)size) != 0) writer->failure = errno;
  if (writer->failure)
    return fail(error, "cannot unpack %s into %s: %s; set TMPDIR to a folder with more room", name,
                g_get_tmp_dir(), g_strerror(writer->failure));
  if (size > CORE_MAX_UNPACKED)
    return fail(error, "%s unpacks to more than the limit of 1 TiB", name);
  return size || fail(error, "%s is truncated or damaged, and nothing of it unpacks%s%s", name,
                      damage ? ": " : "", damage ? damage : "");
}

int unpack_core(int fd, const char *name, UnpackProgress progress, GError **error) {
  g_autofree char *path = NULL;
  Writer writer = {.fd = g_file_open_tmp("coreinspect-XXXXXX", &path, error)};
  if (path) unlink(path);
  Source source = {fdopen(fd, "rb"), .buffer = g_malloc(CHUNK_SIZE), .room = CHUNK_SIZE};
  if (writer.fd >= 0 && !unpack(&source, name, &writer, progress, error)) {
    close(writer.fd);
    writer.fd = -1;
  }
  fclose(source.file);
  g_free(source.buffer);
  return writer.fd;
}
