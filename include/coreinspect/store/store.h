/* The folder in which `handle` leaves crashes, and which it keeps from growing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  const char *path;
  uint64_t quota;
  unsigned cores_per_signature;
} StoreOptions;

typedef struct {
  const char *program;
  pid_t pid;
  uid_t owner;
  gid_t group;
  const GString *report, *small_core; /* either may be NULL */
  /* NULL if no whole core is wanted. It fails once it has written more than `most` bytes. */
  bool (*save_whole)(const void *data, int fd, uint64_t most, GError **error);
  const void *data;
} Crash;

/* The most that it could hold now. */
uint64_t store_room(const StoreOptions *options);

/* Stores as much as there is room for, the report first. Returns a sentence that says where, which
 * the caller frees. `error` is set for what was lost, even then; with NULL, all was. */
char *store_add(const StoreOptions *options, const Crash *crash, GError **error);

/* True for a file of such a folder whose crash is counted by another that is beside it. */
bool store_file_is_spare(const char *path);
