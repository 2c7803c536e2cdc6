/* Keeps binaries and debug files open from one core to the next, with all that has been inflated of
 * them, so that a run over many cores of one program pays for that once. */
#pragma once

#include "coreinspect/image/elf_file.h"

OpenFiles *open_files_create(void);
void open_files_destroy(OpenFiles *files);

/* Call it between cores: it closes what the last few have not used. */
void open_files_age(OpenFiles *files);

/* As elf_file_open; `files` may be NULL. The result is closed with elf_file_close either way. */
ElfFile *open_files_get(OpenFiles *files, const char *root, const char *path, GError **error);
