#pragma once

#include "coreinspect/image/module.h"

/* Fetches a file for the module, if that is allowed. An answer other than "not found" is kept in
 * the module's `fetch_failure`. */
ElfFile *debuginfod_open(Module *module, Bytes build_id, bool wants_debug_file);
