/* A stream of bytes with its wrappings taken off: compression, and apport's base64. */
#pragma once

#include "coreinspect/image/core.h"

typedef struct Stream Stream;

/* True if a regular file has a wrapping. */
bool stream_is_wrapped(int fd);

/* Of what `fd` gives, which stays open; or else, if that is -1, of `bytes`. */
Stream *stream_open(int fd, Bytes bytes);
void stream_close(Stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_close)

/* Gives less than `size` only at the end. Use no byte until stream_finish succeeds. */
size_t stream_read(Stream *stream, uint8_t *buffer, size_t size);

/* False if the stream is damaged or unreadable. Otherwise `size` is how much of it may be used. */
bool stream_finish(const Stream *stream, const char *name, StreamEnd *end, uint64_t *size,
                   GError **error);

/* Damage can make a decoder run past the checksum, which looks like a cut. True if a stream that
 * seems cut ends as a whole one of `true_size` would. */
bool stream_has_gone_astray(const Stream *stream, uint64_t true_size);
