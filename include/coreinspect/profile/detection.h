/* Which modules each profile applies to. */
#pragma once

#include "coreinspect/value/tls.h"

typedef struct Detection Detection;

Detection *detection_create(const GPtrArray *profiles, const Process *process);
void detection_destroy(Detection *detection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Detection, detection_destroy)

/* Spares the search of large stripped modules in which a profile would find nothing to read. */
void detection_skip_unused(Detection *detection, Inspector *inspector, const GPtrArray *stacks);

/* Different modules may be examined at the same time. */
void detection_examine(Module *module, void *detection);

/* Those examined to which the profile with this index applies. The caller frees the array. */
GPtrArray *detection_modules(const Detection *detection, guint profile);
