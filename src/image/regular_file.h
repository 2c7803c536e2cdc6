#pragma once

#include <glib.h>
#include <stdbool.h>

/* Opens `path` for reading if it is a regular file that is not empty; a FIFO or a device is never
 * opened. With a `root`, the path and every link in it resolve inside that directory. Returns -1
 * and sets `error` otherwise. */
int regular_file_open(const char *root, const char *path, GError **error);

/* Maps such a file privately, or gives NULL. */
GMappedFile *regular_file_map(const char *root, const char *path, bool is_writable);
