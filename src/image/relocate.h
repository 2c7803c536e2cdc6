#pragma once

#include "coreinspect/image/elf_file.h"

/* Makes an object from memory, whose sections have been given their addresses, read like a linked
 * file: in its symbols, its unwind table and its DWARF. A linked one stays as it is. */
void elf_file_relocate(ElfFile *file);
