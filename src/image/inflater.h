/* Goes through one compressed stream, into whatever memory it is given. */
#pragma once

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
