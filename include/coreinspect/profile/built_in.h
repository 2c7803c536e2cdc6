/* The files of profiles/, as scripts/embed-profiles builds them into the program. */
#pragma once

#include <stddef.h>

typedef struct {
  const char *origin, *text;
} BuiltInProfile;

/* It ends with an empty entry. */
extern const BuiltInProfile built_in_profiles[];
