/* Without a build-id nothing proves a file, but much that the core holds can disprove it. */
#pragma once

#include "coreinspect/image/core.h"
#include "coreinspect/image/module.h"

/* True if the module's segments lie in the core's mappings where its headers say. */
bool module_is_mapped_as_laid_out(const Module *module, const Core *core);

/* `module` has the headers of `file`, at the place where it was loaded. Returns what in the core
 * contradicts the file, or NULL. */
const char *file_contradiction(const Module *module, const Core *core, ElfFile *file);
