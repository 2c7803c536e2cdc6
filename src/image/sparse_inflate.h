/* Inflates a large deflate stream through a small window, and keeps only the pages that are asked
 * for. To touch fresh memory for all of it would take longer than the inflating does. */
#pragma once

#include "coreinspect/base/cursor.h"

typedef struct SparseInflate SparseInflate;

/* `out` is as large as what the stream holds, and starts at a page. */
SparseInflate *sparse_inflate_create(Bytes stream, bool is_in_mapped_file, uint8_t *out,
                                     uint64_t size);
void sparse_inflate_destroy(SparseInflate *sparse);

/* Any thread may call these. They are false if the stream is damaged. */

/* Goes through the stream up to `end`, after which any place before that is quick to reach. */
bool sparse_inflate_scan(SparseInflate *sparse, uint64_t end);
bool sparse_inflate_fill(SparseInflate *sparse, uint64_t start, uint64_t end);

/* True once every page is filled. */
bool sparse_inflate_is_whole(const SparseInflate *sparse);
