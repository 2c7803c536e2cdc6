/* The wrappings that a core may come in. libarchive checks no gzip checksum, and refuses some zstd
 * streams, so it reads only xz and lz4. */
#include <archive.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "coreinspect/base/lazy_library.h"
#include "stream_private.h"

static size_t fail_as_damaged(Stream *stream, const char *detail) {
  return stream_fail(stream, "is damaged, so no value in it can be trusted (%s: %s)",
                     stream->codec->name, detail);
}

/* Steps over padding. If no frame of the same kind follows, the stream has ended. */
static bool find_frame(Stream *stream) {
  Stream *source = stream->source;
  while (stream_peek(source, 1).size && !*source->ahead.at) cursor_take(&source->ahead, 1);
  Bytes next = stream_peek(source, LONGEST_MAGIC);
  stream->frame_start = stream->size;
  stream->is_in_frame = codec_for(next) == stream->codec;
  /* Less than a magic number may be the start of a frame that was cut. */
  if (!stream->is_in_frame)
    stream_stop(stream, next.size < sizeof(uint32_t) ? STREAM_WHOLE : STREAM_BEFORE_JUNK);
  return stream->is_in_frame;
}

static size_t decode_gzip(Stream *stream, uint8_t *buffer, size_t size) {
  enum { LONGEST_HEADER = 72 << 10 };
  if (!stream->state) stream->state = g_new0(struct inflate_state, 1);
  struct inflate_state *state = stream->state;
  bool is_new = !stream->is_in_frame;
  if (is_new && !find_frame(stream)) return 0;
  if (is_new) isal_inflate_init(state);
  /* ISA-L cannot resume in the middle of a header. */
  Bytes input = is_new ? stream_peek(stream->source, LONGEST_HEADER) : stream_input(stream);
  state->next_in = (uint8_t *)input.data;
  state->avail_in = MIN(input.size, UINT32_MAX);
  state->next_out = buffer;
  state->avail_out = size;
  state->crc_flag = ISAL_GZIP_NO_HDR_VER;
  struct isal_gzip_header header = {0};
  int result = is_new ? isal_read_gzip_header(state, &header) : isal_inflate(state);
  cursor_take(&stream->source->ahead, state->next_in - input.data);
  if (result < 0)
    return fail_as_damaged(
        stream, result == ISAL_INCORRECT_CHECKSUM ? "the checksum does not match" : "invalid data");
  size_t got = size - state->avail_out;
  stream->is_in_frame = state->block_state != ISAL_BLOCK_FINISH;
  bool is_starved = is_new ? result != ISAL_DECOMP_OK : !got && !input.size;
  return is_starved && stream->is_in_frame ? stream_stop(stream, STREAM_CUT) : got;
}

static void free_zstd(void *state) { ZSTD_freeDStream(state); }

static size_t decode_zstd(Stream *stream, uint8_t *buffer, size_t size) {
  if (!stream->state) {
    stream->state = ZSTD_createDStream();
    ZSTD_DCtx_setParameter(stream->state, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }
  if (!stream->is_in_frame && !find_frame(stream)) return 0;
  Bytes input = stream_input(stream);
  ZSTD_inBuffer in = {input.data, input.size, 0};
  ZSTD_outBuffer out = {buffer, size, 0};
  size_t result = ZSTD_decompressStream(stream->state, &out, &in);
  cursor_take(&stream->source->ahead, in.pos);
  ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
  if (code == ZSTD_error_memory_allocation || code == ZSTD_error_dictionary_wrong)
    return stream_fail(stream, "cannot be unpacked (zstd: %s)", ZSTD_getErrorName(result));
  if (code) return fail_as_damaged(stream, ZSTD_getErrorName(result));
  stream->is_in_frame = result != 0;
  return stream->is_in_frame && !out.pos && !input.size ? stream_stop(stream, STREAM_CUT) : out.pos;
}

/* clang-format off */
#define LIBARCHIVE(X) \
  X(archive_read_new) X(archive_read_free) X(archive_read_open) \
  X(archive_read_next_header) X(archive_read_data_block) X(archive_filter_bytes) \
  X(archive_error_string) X(archive_read_support_format_raw) \
  X(archive_read_support_filter_xz) X(archive_read_support_filter_lz4)
/* clang-format on */

typedef struct {
  LIBARCHIVE(LAZY_MEMBER)
  struct archive *archive;
  Cursor block;
  la_int64_t fed;
  bool is_starved; /* it asked for more than there is */
} Archive;

static void free_archive(void *state) {
  Archive *table = state;
  if (table->archive) table->archive_read_free(table->archive);
  g_free(table);
}

static la_ssize_t feed_archive(struct archive *archive G_GNUC_UNUSED, void *data,
                               const void **block) {
  Stream *stream = data;
  Archive *table = stream->state;
  Bytes input = cursor_take(&stream->source->ahead, stream_input(stream).size);
  table->is_starved = !input.size;
  table->fed += (la_int64_t)input.size;
  *block = input.data;
  return (la_ssize_t)input.size;
}

DEFINE_LAZY_LOADER(load_archive, Archive, "libarchive.so.13", LIBARCHIVE)

static int begin_archive(Stream *stream, Archive *table) {
  struct archive *archive = table->archive = table->archive_read_new();
  struct archive_entry *entry = NULL;
  table->archive_read_support_format_raw(archive);
  table->archive_read_support_filter_xz(archive);
  table->archive_read_support_filter_lz4(archive);
  stream->is_in_frame = true;
  int result = table->archive_read_open(archive, stream, NULL, feed_archive, NULL);
  return result == ARCHIVE_OK ? table->archive_read_next_header(archive, &entry) : result;
}

static size_t end_archive(Stream *stream, const Archive *table, int result) {
  if (result == ARCHIVE_EOF) {
    bool has_rest = table->archive_filter_bytes(table->archive, -1) < table->fed;
    return stream_stop(stream, has_rest && !table->is_starved ? STREAM_BEFORE_JUNK : STREAM_WHOLE);
  }
  if (table->is_starved) return stream_stop(stream, STREAM_CUT);
  const char *detail = table->archive_error_string(table->archive);
  return fail_as_damaged(stream, detail ? detail : "invalid data");
}

static size_t decode_archive(Stream *stream, uint8_t *buffer, size_t size) {
  int result = ARCHIVE_OK;
  if (!stream->state) {
    if (!load_archive(stream->state = g_new0(Archive, 1)))
      return stream_fail(stream, "needs libarchive to unpack; install the package libarchive13");
    result = begin_archive(stream, stream->state);
  }
  Archive *table = stream->state;
  la_int64_t offset = 0;
  if (result == ARCHIVE_OK && !table->block.left)
    result = table->archive_read_data_block(table->archive, (const void **)&table->block.at,
                                            &table->block.left, &offset);
  if (result != ARCHIVE_OK) return end_archive(stream, table, result);
  size = MIN(size, table->block.left);
  if (size) memcpy(buffer, cursor_take(&table->block, size).data, size);
  return size;
}

/* Takes up to `most` bytes of the current line, and its end if that is among them. */
static Bytes take_line(Stream *source, size_t most, bool *is_whole) {
  Bytes rest = bytes_slice(stream_peek(source, 1), 0, most);
  const uint8_t *end = rest.size ? memchr(rest.data, '\n', rest.size) : NULL;
  *is_whole = end || !rest.size;
  return cursor_take(&source->ahead, end ? (size_t)(end + 1 - rest.data) : rest.size);
}

typedef struct {
  int base64_state;
  unsigned base64_bits;
  bool is_at_line_start;
} Apport;

/* apport writes "Key: value" lines, and the core as indented lines of base64, each by itself. */
static size_t decode_apport(Stream *stream, uint8_t *buffer, size_t size) {
  static const char key[] = "CoreDump: base64";
  Stream *source = stream->source;
  if (!stream->state) stream->state = g_new0(Apport, 1);
  Apport *apport = stream->state;
  for (bool is_found = stream->is_in_frame; !is_found; stream->is_in_frame = true) {
    Bytes line = stream_peek(source, sizeof key);
    if (!line.size)
      return stream_fail(stream, "is not a core file, nor an apport report with a CoreDump");
    is_found = bytes_start_with(line, key);
    do take_line(source, SIZE_MAX, &apport->is_at_line_start);
    while (!apport->is_at_line_start);
  }
  if (apport->is_at_line_start) {
    Bytes next = stream_peek(source, 1);
    if (!bytes_start_with(next, " ")) return stream_stop(stream, STREAM_WHOLE);
    *apport = (Apport){0};
  }
  /* With up to three characters held from before, this many still decode to no more bytes. */
  Bytes text = take_line(source, size, &apport->is_at_line_start);
  return g_base64_decode_step((const char *)text.data, text.size, buffer, &apport->base64_state,
                              &apport->base64_bits);
}

const Codec *codec_for(Bytes start) {
  static const Codec gzip = {"gzip", decode_gzip, g_free, .ends_with_size = true};
  static const Codec zstd = {"zstd", decode_zstd, .free_state = free_zstd};
  static const Codec xz = {"xz", decode_archive, .free_state = free_archive};
  static const Codec lz4 = {"lz4", decode_archive, .free_state = free_archive};
  static const Codec apport = {"apport", decode_apport, .free_state = g_free};
  static const struct {
    const char *magic;
    const Codec *codec;
  } magics[] = {{"\x1f\x8b", &gzip},        {"\x28\xb5\x2f\xfd", &zstd}, {"\xfd\x37zXZ", &xz},
                {"\x04\x22\x4d\x18", &lz4}, {"\x02\x21\x4c\x18", &lz4},  {"ProblemType:", &apport}};
  for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
    if (bytes_start_with(start, magics[i].magic)) return magics[i].codec;
  bool is_skippable =
      (bytes_uint(start, 0, 4) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  return is_skippable ? &zstd : NULL;
}
