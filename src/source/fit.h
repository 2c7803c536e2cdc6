#pragma once

#include "coreinspect/debuginfo/debug_info.h"

/* Why `file` is not the text that the frame's function was compiled from, to follow "it"; or NULL.
 * The caller frees it. `callee` is the function that the frame has called, or NULL. */
char *source_misfit(Bytes file, const SourceFrame *frame, const char *callee);
