/* Lists of the places where a file may be. */
#pragma once

#include "coreinspect/image/module.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

typedef struct {
  const char *root;
  char *path;
} Candidate;

GArray *candidates_create(void);
void add_candidate(GArray *candidates, const char *root, const char *directory, const char *name);
void add_beside(GArray *candidates, const char *root, const char *file, const char *name);
void add_in_debug_dirs(GArray *candidates, const SearchPaths *search, const char *name);
void add_by_build_id(GArray *candidates, const SearchPaths *search, Bytes id, const char *suffix);

/* Why a file with another build-id is refused. The caller frees it. */
char *describe_other_build(const ElfFile *file);
