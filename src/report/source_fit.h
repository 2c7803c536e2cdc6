#pragma once

#include "coreinspect/debuginfo/debug_info.h"

/* Why `file` is not the text that the frame's function was compiled from, to follow "it"; or NULL.
 * The caller frees it. */
char *source_misfit(Bytes file, const SourceFrame *frame);
