/* The crashes that a store holds. Their files' names say all that is needed to choose among them.
 */
#pragma once

#include "coreinspect/store/store.h"

/* From the one that is kept longest. */
typedef enum { FILE_REPORT, FILE_SMALL_CORE, FILE_WHOLE_CORE, FILE_KINDS } FileKind;

typedef struct {
  char *stem;                 /* TIME-PROGRAM-PID-SIGNATURE */
  const char *signature;      /* its end */
  uint64_t sizes[FILE_KINDS]; /* on disk; 0 for a file that is not there */
} Entry;

#define NO_SIGNATURE "v0:0000000000000000"

/* For a crash that has just come. */
Entry *entry_create(const Crash *crash, const char *signature);
/* The caller frees it. */
char *entry_file_name(const Entry *entry, FileKind kind);
uint64_t size_on_disk(uint64_t size);

/* Entry, the oldest first. Files with other names are none of the store's, and are never touched.
 */
GPtrArray *entries_read(int folder);
