/* Compressed cores, piped cores and apport reports. */
#pragma once

#include "coreinspect/image/core.h"

/* Opens the file, the pipe or, for "-", standard input; or returns -1. */
int core_open_input(const char *path, GError **error);

/* All of a small compressed stream, or NULL if it is damaged or cut. */
GByteArray *unpack_bytes(Bytes packed);
