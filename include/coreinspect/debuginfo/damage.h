#pragma once

#include "coreinspect/debuginfo/debug_info.h"

/* The damage that was met in the module's DWARF so far, or NULL. */
const char *debug_info_damage(DebugInfo *info, const Module *module);
