/* Files in a store, which is locked while it is open. Others may be able to write to the folder, so
 * no link in it is followed. */
#pragma once

#include "coreinspect/report/stored.h"
#include "entries.h"

typedef struct {
  const char *path;
  int fd, lock;
} Folder;

bool folder_open(Folder *folder, const char *path, GError **error);
void folder_close(Folder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folder, folder_close)

/* A file gets its name only once it is whole. These give -1 or false with errno set. */
int folder_begin_file(const Folder *folder);
/* Closes it. Without a name, it is thrown away. */
bool folder_end_file(const Folder *folder, int fd, const char *name, const Crash *owner);
bool folder_write(const Folder *folder, const char *name, const GString *text, const Crash *owner);

/* NULL if it is not there, or is no JSON. */
json_t *folder_read_json(const Folder *folder, const char *name);

/* What may still be written, which leaves some of the disk to others. */
uint64_t folder_free_space(const char *path);

/* Adds a crash to those that are only counted. `report` may be NULL. */
bool folder_count(const Folder *folder, const json_t *report);
uint64_t folder_size_of_counts(const Folder *folder);
