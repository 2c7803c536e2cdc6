/* Bounded reading of bytes, which know the word size and byte order of what they come from. A read
 * past the end gives zeros and marks the cursor as failed, so that a parser checks once, after a
 * whole record. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The widest integer that a register, a variable or a DWARF operand holds. */
typedef unsigned __int128 WideWord;

typedef struct {
  uint8_t word_size; /* in bytes; 0 for data that is not of a process or an ELF file */
  bool is_big_endian;
} Platform;

typedef struct {
  const uint8_t *data;
  size_t size;
  Platform platform;
} Bytes;

typedef struct {
  const uint8_t *at;
  size_t left;
  Platform platform;
  bool failed;
} Cursor;

static inline bool platforms_equal(Platform a, Platform b) {
  return a.word_size == b.word_size && a.is_big_endian == b.is_big_endian;
}

/* For data that is not the process's: it has no word size, and is little-endian. */
static inline Bytes bytes_of(const void *data, size_t size) { return (Bytes){data, size, {0}}; }

/* The part of [offset, offset + size) that lies inside `bytes`. */
static inline Bytes bytes_slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset >= bytes.size) return (Bytes){NULL, 0, bytes.platform};
  return (Bytes){bytes.data + offset, MIN(size, bytes.size - offset), bytes.platform};
}

static inline bool bytes_equal(Bytes a, Bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(Bytes bytes, const char *magic) {
  return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static inline bool bytes_are_zero(Bytes bytes) {
  return !bytes.size || (!*bytes.data && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

static inline Bytes bytes_of_string(const GString *text) { return bytes_of(text->str, text->len); }

static inline Bytes bytes_of_shared(GBytes *bytes) {
  return bytes_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static inline Bytes bytes_of_mapping(GMappedFile *file) {
  return bytes_of(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
}

/* Up to any NUL among them; the caller frees it. */
static inline char *bytes_to_string(Bytes bytes) {
  return g_strndup(bytes.data ? (const char *)bytes.data : "", bytes.size);
}

/* Lower-case hexadecimal; the caller frees it. */
char *bytes_to_hex(Bytes bytes);

/* The pattern must be made with G_REGEX_RAW. */
bool bytes_match(Bytes bytes, const GRegex *pattern);

/* All of the bytes as an unsigned integer; only the low eight count. */
static inline uint64_t bytes_number(Bytes bytes) {
  uint64_t number = 0;
  size_t size = MIN(bytes.size, sizeof number);
  if (size <= 1) return size ? *bytes.data : 0;
  if (bytes.platform.is_big_endian) {
    memcpy(&number, bytes.data + bytes.size - size, size);
    return GUINT64_FROM_BE(number) >> 8 * (sizeof number - size);
  }
  /* A copy of a constant size is one instruction. */
  if (size == sizeof number)
    memcpy(&number, bytes.data, sizeof number);
  else
    memcpy(&number, bytes.data, size);
  return GUINT64_FROM_LE(number);
}

/* The same for the low sixteen. */
WideWord bytes_wide_number(Bytes bytes);
/* Writes the low `size` bytes of `number`, at most sixteen, to `out` and returns them. */
Bytes number_store(WideWord number, Platform platform, uint8_t *out, size_t size);

/* Between a number and its IEEE 754 encoding in `size` bytes, which is 4 or 8. */
double real_from_bits(uint64_t bits, size_t size);
uint64_t real_to_bits(double number, size_t size);

static inline Cursor cursor_over(Bytes bytes) {
  return (Cursor){bytes.data, bytes.size, bytes.platform, false};
}

static inline Cursor cursor_at(Bytes bytes, uint64_t offset) {
  return cursor_over(bytes_slice(bytes, offset, UINT64_MAX));
}

static inline Bytes cursor_take(Cursor *cursor, uint64_t size) {
  if (size > cursor->left) {
    cursor->left = 0;
    cursor->failed = true;
    return (Bytes){0};
  }
  Bytes taken = {cursor->at, size, cursor->platform};
  if (size) cursor->at += size;
  cursor->left -= size;
  return taken;
}

/* An unsigned integer of `size` bytes. */
static inline uint64_t cursor_uint(Cursor *cursor, size_t size) {
  return bytes_number(cursor_take(cursor, size));
}

static inline uint64_t cursor_word(Cursor *cursor) {
  return cursor_uint(cursor, cursor->platform.word_size);
}

static inline uint64_t bytes_uint(Bytes bytes, uint64_t offset, size_t size) {
  Cursor cursor = cursor_at(bytes, offset);
  return cursor_uint(&cursor, size);
}

/* A size of 0 keeps them all. */
static inline uint64_t low_bytes(uint64_t value, uint64_t size) {
  return size && size < sizeof value ? value & (((uint64_t)1 << 8 * size) - 1) : value;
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
