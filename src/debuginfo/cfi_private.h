#pragma once

#include "coreinspect/debuginfo/cfi.h"
#include "module_debug.h"

/* The row for an address in the process, from .eh_frame or .debug_frame; NULL if there is none. */
const CfiRow *cfi_row_find(ModuleDebug *debug, uint64_t address);
