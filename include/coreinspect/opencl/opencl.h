/* What a process was doing with OpenCL: its buffers, where they were made, and its running kernels.
 * docs/opencl.md describes the sections. */
#pragma once

#include "coreinspect/lang/section.h"

/* Appends the sections of the profile "opencl"; none for a process that has not loaded OpenCL. */
void opencl_run(Inspector *inspector, const SectionRequest *request, GPtrArray *sections);

/* The name of the PoCL kernel that the thread is in, or NULL. The caller frees it. */
char *opencl_running_kernel(const Stack *stack);
