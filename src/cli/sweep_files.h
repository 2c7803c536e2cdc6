#pragma once

#include "options.h"

/* Writes a sweep's tables, chart and status files, in place of those of an earlier sweep with this
 * name. The overall tables cover every sweep in the directory. */
bool sweep_files_write(const Options *options, const char *name, json_t *sweep, GError **error);
