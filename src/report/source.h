/* Source text for a report. It is only ever read from under a --source-dir: a path in a core must
 * not be able to pull a local file into a ticket. */
#pragma once

#include "builder.h"
#include "coreinspect/runtime/section.h"
#include "source_text.h"

/* The whole of the frame's source file if it fits, or nothing; `builder` is a Builder. */
Bytes builder_read_source(void *builder, const SourceFrame *frame);

/* The span with the lines from `before` above it to `after` below, as far as they can be had. */
json_t *build_source(Builder *builder, const SourceSpan *span, int64_t before, int64_t after);

/* False, with a warning, if the frame's file under --source-dir is another file of that name, or
 * another version of it. */
bool source_fits(Builder *builder, const SourceFrame *frame);

/* The lines of a file under --source-dir, or NULL. */
const SourceText *builder_source_text(Builder *builder, const char *path);
