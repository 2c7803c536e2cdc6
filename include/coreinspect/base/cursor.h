/* Bounded reading of little-endian bytes. A read past the end gives zeros and marks the cursor as
 * failed, so that a parser checks once, after a whole record. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  const uint8_t *data;
  size_t size;
} Bytes;

typedef struct {
  const uint8_t *at;
  size_t left;
  bool failed;
} Cursor;

/* The part of [offset, offset + size) that lies inside `bytes`. */
static inline Bytes bytes_slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset >= bytes.size) return (Bytes){NULL, 0};
  return (Bytes){bytes.data + offset, size < bytes.size - offset ? size : bytes.size - offset};
}

static inline bool bytes_equal(Bytes a, Bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_are_zero(Bytes bytes) {
  return !bytes.size || (!*bytes.data && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

static inline Bytes bytes_of_mapping(GMappedFile *file) {
  return (Bytes){(const uint8_t *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
}

/* Lower-case hexadecimal; the caller frees it. */
char *bytes_to_hex(Bytes bytes);

/* The pattern must be made with G_REGEX_RAW. */
bool bytes_match(Bytes bytes, const GRegex *pattern);

static inline Cursor cursor_over(Bytes bytes) { return (Cursor){bytes.data, bytes.size, false}; }

static inline Cursor cursor_at(Bytes bytes, uint64_t offset) {
  return cursor_over(bytes_slice(bytes, offset, UINT64_MAX));
}

static inline Bytes cursor_take(Cursor *cursor, uint64_t size) {
  if (size > cursor->left) {
    cursor->left = 0;
    cursor->failed = true;
    return (Bytes){NULL, 0};
  }
  Bytes taken = {cursor->at, size};
  if (size) cursor->at += size;
  cursor->left -= size;
  return taken;
}

static inline void cursor_copy(Cursor *cursor, void *out, size_t size) {
  Bytes taken = cursor_take(cursor, size);
  if (taken.data)
    memcpy(out, taken.data, size);
  else
    memset(out, 0, size);
}

/* An unsigned integer of `size` bytes; only the low eight count. */
static inline uint64_t cursor_uint(Cursor *cursor, size_t size) {
  uint64_t value = 0;
  Bytes taken = cursor_take(cursor, size);
  if (taken.size) memcpy(&value, taken.data, size < sizeof value ? size : sizeof value);
  return value;
}

static inline uint64_t bytes_uint(Bytes bytes, uint64_t offset, size_t size) {
  Cursor cursor = cursor_at(bytes, offset);
  return cursor_uint(&cursor, size);
}

static inline int64_t sign_extend(uint64_t value, uint64_t bits) {
  if (bits == 0 || bits >= 64) return (int64_t)value;
  return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t cursor_leb128(Cursor *cursor, bool is_signed) {
  uint64_t value = 0;
  uint64_t shift = 0;
  uint64_t byte = 0;
  do {
    byte = cursor_uint(cursor, 1);
    if (shift < 64) value |= (byte & 0x7f) << shift;
    shift += 7;
  } while (byte & 0x80);
  return is_signed ? (uint64_t)sign_extend(value, shift) : value;
}

static inline uint64_t cursor_uleb(Cursor *cursor) { return cursor_leb128(cursor, false); }
static inline int64_t cursor_sleb(Cursor *cursor) { return (int64_t)cursor_leb128(cursor, true); }

/* A NUL-terminated string, or "" if the terminator is missing. */
const char *cursor_string(Cursor *cursor);
