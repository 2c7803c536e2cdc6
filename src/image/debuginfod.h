#pragma once

#include "coreinspect/image/elf_file.h"

/* Asks the servers of DEBUGINFOD_URLS, through the standard client and its cache. The file is not
 * yet verified. */
ElfFile *debuginfod_open(Bytes build_id, bool wants_debug_file);
