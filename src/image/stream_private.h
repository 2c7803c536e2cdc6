#pragma once

#include "stream.h"

enum { LONGEST_MAGIC = 16, LEAST_ROOM = 16 };

typedef struct {
  const char *name;
  /* Makes some progress, and returns how many bytes that gave. `size` is at least LEAST_ROOM. */
  size_t (*decode)(Stream *stream, uint8_t *buffer, size_t size);
  GDestroyNotify free_state;
  bool ends_with_size; /* of the last frame, in four bytes */
} Codec;

/* One layer, which decodes what `source` gives. The last reads a file or memory. */
struct Stream {
  const Codec *codec;
  void *state;
  Stream *source;
  int fd;
  GByteArray *buffer;
  Cursor ahead;         /* decoded, but not yet taken */
  uint64_t size;        /* of all that was decoded */
  uint64_t size_if_cut; /* of what came from before the zeros that the input ends with */
  uint64_t frame_start; /* the size before the current frame */
  uint64_t zeros;       /* how many end what was peeked at */
  uint32_t ending;      /* the four bytes before those */
  bool is_in_zeros, is_in_frame, has_ended;
  StreamEnd end;
  char *problem; /* to follow the file's name */
};

/* What comes next, without taking it: at least `least` bytes, if the stream has as many. */
Bytes stream_peek(Stream *stream, size_t least);

/* The next of the source's bytes to decode. Zeros at their end come by themselves. */
Bytes stream_input(Stream *stream);

/* Both end the stream, and return 0. */
size_t stream_stop(Stream *stream, StreamEnd end);
size_t stream_fail(Stream *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The codec for a stream that starts so, or NULL. */
const Codec *codec_for(Bytes start);
