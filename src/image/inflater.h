/* Goes through one compressed stream, into whatever memory it is given. */
#pragma once

#include <sys/mman.h>

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "coreinspect/base/cursor.h"

/* One for deflate is all of a place in its stream, so a copy can go on from there. */
typedef struct {
  Cursor input;
  ZSTD_DStream *zstd; /* NULL for deflate */
  struct inflate_state deflate;
} Inflater;

Inflater *inflater_create(Bytes stream, bool is_zstd);
void inflater_destroy(Inflater *inflater);

/* Fills `out` completely, or fails. */
bool inflater_fill(Inflater *inflater, uint8_t *out, size_t size);

/* For memory that is about to be filled: one call is quicker than a fault for each page. */
static inline void prepare_pages(uint8_t *start G_GNUC_UNUSED, size_t size G_GNUC_UNUSED) {
#ifdef MADV_POPULATE_WRITE
  enum { WORTH_A_CALL = 16 << 10 };
  if (size >= WORTH_A_CALL) madvise(start, size, MADV_POPULATE_WRITE);
#endif
}
