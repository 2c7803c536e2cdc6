/* Keeps binaries and debug files open from one core to the next, with all that has been inflated of
 * them, so that a run over many cores of one program pays for that once. */
#pragma once

#include "coreinspect/image/elf_file.h"

FileCache *file_cache_create(void);
void file_cache_destroy(FileCache *cache);

/* Call it between cores: it closes what the last few have not used. */
void file_cache_age(FileCache *cache);

/* As elf_file_open; `cache` may be NULL. The result is closed with elf_file_close either way. */
ElfFile *file_cache_open(FileCache *cache, const char *root, const char *path, GError **error);
