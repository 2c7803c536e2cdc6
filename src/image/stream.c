#include <errno.h>
#include <unistd.h>

#include "coreinspect/base/error.h"
#include "stream_private.h"

enum { READ_AHEAD = 128 << 10, MOST_LAYERS = 4 };

size_t stream_stop(Stream *stream, StreamEnd end) {
  stream->has_ended = true;
  stream->end = end;
  return 0;
}

size_t stream_fail(Stream *stream, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stream->problem = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return stream_stop(stream, STREAM_CUT);
}

static size_t read_file(Stream *stream, uint8_t *buffer, size_t size) {
  ssize_t got = TEMP_FAILURE_RETRY(read(stream->fd, buffer, size));
  if (got < 0) return stream_fail(stream, "cannot be read: %s", g_strerror(errno));
  return got ? (size_t)got : stream_stop(stream, STREAM_WHOLE);
}

static size_t decode(Stream *stream, uint8_t *buffer, size_t size) {
  size_t got = 0;
  while (!got && !stream->has_ended) got = stream->codec->decode(stream, buffer, size);
  stream->size += got;
  if (!stream->is_in_zeros || !stream->is_in_frame) stream->size_if_cut = stream->size;
  return got;
}

static void note_ending(Stream *stream, const uint8_t *bytes, size_t size) {
  size_t end = size;
  while (end && !bytes[end - 1]) end--;
  if (end) stream->ending = stream->zeros < 4 ? stream->ending >> 8 * stream->zeros : 0;
  for (size_t i = end - MIN(end, 4); i < end; i++)
    stream->ending = stream->ending >> 8 | (uint32_t)bytes[i] << 24;
  stream->zeros = (end ? 0 : stream->zeros) + size - end;
}

Bytes stream_peek(Stream *stream, size_t least) {
  Cursor *ahead = &stream->ahead;
  if (ahead->left < least && !stream->has_ended) {
    uint8_t *start = stream->buffer->data;
    if (ahead->left) memmove(start, ahead->at, ahead->left);
    ahead->at = start;
    while (ahead->left < MIN(least, READ_AHEAD - LEAST_ROOM) && !stream->has_ended) {
      size_t got = decode(stream, start + ahead->left, READ_AHEAD - ahead->left);
      note_ending(stream, start + ahead->left, got);
      ahead->left += got;
    }
  }
  return bytes_of(ahead->at, ahead->left);
}

/* A file whose end was never written may have zeros there, and those decode to anything. */
Bytes stream_input(Stream *stream) {
  Bytes input = stream_peek(stream->source, 1);
  size_t size = input.size - MIN(input.size, stream->source->zeros);
  if (input.size) stream->is_in_zeros = !size;
  return size ? bytes_of(input.data, size) : input;
}

size_t stream_read(Stream *stream, uint8_t *buffer, size_t size) {
  size_t done = 0;
  for (size_t got = 1; got && done < size; done += got) {
    if (!stream->ahead.left && size - done >= LEAST_ROOM) {
      got = decode(stream, buffer + done, size - done);
    } else {
      size_t ready = stream_peek(stream, 1).size;
      got = MIN(ready, size - done);
      Bytes taken = cursor_take(&stream->ahead, got);
      if (taken.size) memcpy(buffer + done, taken.data, got);
    }
  }
  return done;
}

static Stream *stream_create(const Codec *codec, Stream *source) {
  Stream *stream = g_new(Stream, 1);
  *stream = (Stream){codec, .source = source, .buffer = g_byte_array_sized_new(READ_AHEAD)};
  return stream;
}

Stream *stream_open(int fd, Bytes bytes) {
  static const Codec file = {.decode = read_file};
  Stream *stream = stream_create(&file, NULL);
  stream->fd = fd;
  stream->has_ended = fd < 0;
  stream->ahead = cursor_over(bytes);
  const Codec *codec = NULL;
  for (int i = 0; i < MOST_LAYERS && (codec = codec_for(stream_peek(stream, LONGEST_MAGIC))); i++)
    stream = stream_create(codec, stream);
  return stream;
}

bool stream_is_wrapped(int fd) {
  uint8_t start[LONGEST_MAGIC];
  ssize_t size = pread(fd, start, sizeof start, 0);
  return size > 0 && codec_for(bytes_of(start, size));
}

void stream_close(Stream *stream) {
  for (Stream *source; stream; stream = source) {
    source = stream->source;
    if (stream->state) stream->codec->free_state(stream->state);
    g_byte_array_unref(stream->buffer);
    g_free(stream->problem);
    g_free(stream);
  }
}

bool stream_has_gone_astray(const Stream *stream, uint64_t true_size) {
  uint32_t recorded = (uint32_t)(true_size - stream->frame_start);
  if (!stream->codec->ends_with_size || !recorded || stream->size == true_size) return false;
  /* Its high zeros cannot be told from padding. */
  int zero_bits = __builtin_clz(recorded) / 8 * 8;
  return stream->source->ending >> zero_bits == recorded;
}

bool stream_finish(const Stream *stream, const char *name, StreamEnd *end, uint64_t *size,
                   GError **error) {
  const char *problem = NULL;
  *end = STREAM_WHOLE;
  *size = stream->end == STREAM_CUT ? stream->size_if_cut : stream->size;
  /* What goes wrong in a source upsets all that is decoded from it. */
  for (const Stream *layer = stream; layer; layer = layer->source) {
    if (layer->problem) problem = layer->problem;
    *end = MAX(*end, layer->end);
  }
  if (problem) return fail(error, "%s %s", name, problem);
  if (*size) return true;
  return fail(
      error,
      stream->source ? "%s is truncated, and none of it could be decompressed" : "%s is empty",
      name);
}
