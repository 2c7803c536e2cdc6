/* The other way of a Cursor. */
#pragma once

#include "coreinspect/base/cursor.h"

typedef struct {
  GString *out;
  Platform platform;
} Encoder;

static inline void encode_bytes(Encoder encoder, Bytes bytes) {
  g_string_append_len(encoder.out, (const char *)bytes.data, (gssize)bytes.size);
}

static inline void encode_uint(Encoder encoder, uint64_t number, size_t size) {
  uint8_t stored[sizeof number];
  encode_bytes(encoder, number_store(number, encoder.platform, stored, size));
}

static inline void encode_word(Encoder encoder, uint64_t number) {
  encode_uint(encoder, number, encoder.platform.word_size);
}

static inline void encode_string(Encoder encoder, const char *text) {
  encode_bytes(encoder, bytes_of(text, strlen(text) + 1));
}

static inline void encode_padding(Encoder encoder, size_t alignment) {
  while (encoder.out->len % alignment) g_string_append_c(encoder.out, 0);
}
