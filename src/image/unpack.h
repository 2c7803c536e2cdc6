/* Compressed cores, piped cores and apport reports. */
#pragma once

#include "coreinspect/image/core.h"

/* Unpacks what `fd` gives into a sparse file that has no name, and returns that or -1. A stream
 * that is cut short gives what it holds. It closes `fd`. */
int unpack_core(int fd, const char *name, UnpackProgress progress, GError **error);

/* All of a small compressed stream, or NULL. */
GByteArray *unpack_bytes(Bytes packed);
