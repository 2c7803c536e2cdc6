/* What a process was doing with OpenCL: its buffers, where they were made, and its running kernels.
 * docs/opencl.md describes the sections. */
#pragma once

#include "coreinspect/runtime/section.h"
#include "coreinspect/value/format.h"

/* Gives the text that the frame's function was compiled from, or nothing. */
typedef struct {
  void *data;
  Bytes (*read)(void *data, const SourceFrame *frame);
} SourceReader;

/* Appends the sections of the profile "opencl"; none for a process that has not loaded OpenCL. */
void opencl_run(Inspector *inspector, const GPtrArray *stacks, const FormatOptions *format,
                SourceReader sources, GPtrArray *sections);

/* The name of the PoCL kernel that the thread is in, or NULL. The caller frees it. */
char *opencl_running_kernel(const Stack *stack);
