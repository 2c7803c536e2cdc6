/* Which modules each profile applies to. */
#pragma once

#include "coreinspect/image/process.h"

typedef struct Detection Detection;

Detection *detection_create(const GPtrArray *profiles, const Process *process);
void detection_destroy(Detection *detection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Detection, detection_destroy)

/* Different modules may be examined at the same time. */
void detection_examine(Module *module, void *detection);

/* Those examined to which the profile with this index applies. The caller frees the array. */
GPtrArray *detection_modules(const Detection *detection, guint profile);
