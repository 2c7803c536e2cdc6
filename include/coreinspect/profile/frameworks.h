/* The profiles that apply to one process. While this exists, their [type] blocks say how values
 * read, everywhere. */
#pragma once

#include "coreinspect/lang/section.h"
#include "coreinspect/profile/detection.h"
#include "coreinspect/profile/profile.h"

typedef struct Frameworks Frameworks;

/* `profiles` must outlive the result. */
Frameworks *frameworks_create(Inspector *inspector, const GPtrArray *profiles,
                              const Detection *detection);
void frameworks_destroy(Frameworks *frameworks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frameworks, frameworks_destroy)

/* Appends to `sections` those that have something to say, and to `problems` one message for each
 * profile that the user named in vain, or that applies but resolves nothing. */
void frameworks_run(Frameworks *frameworks, const GPtrArray *stacks, const FormatOptions *format,
                    GPtrArray *sections, GPtrArray *problems);

/* What the first profile with `last-words` gives, or NULL. The caller frees it. */
char *frameworks_last_words(void *frameworks, Position position);

/* True if a profile says that this function only reports errors, and is never to blame. */
bool frameworks_skip_function(const void *frameworks, const char *function);
