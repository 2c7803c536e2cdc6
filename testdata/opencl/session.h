/* What the OpenCL programs share: a context on PoCL, and a way to print what the report must say.
 */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), exit(1)))

static inline cl_context open_context(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS);
  return clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
}

/* One line for each object that will be live: handle, kind, access, size, thread and name. */
static inline void expect(cl_mem object, const char *kind, const char *name) {
  size_t size = 0;
  cl_mem_flags flags = 0;
  REQUIRE(clGetMemObjectInfo(object, CL_MEM_SIZE, sizeof size, &size, NULL) == CL_SUCCESS);
  REQUIRE(clGetMemObjectInfo(object, CL_MEM_FLAGS, sizeof flags, &flags, NULL) == CL_SUCCESS);
  const char *access = flags & CL_MEM_READ_ONLY    ? "read-only"
                       : flags & CL_MEM_WRITE_ONLY ? "write-only"
                                                   : "read-write";
  printf("%p %s %s %zu %d %s\n", (void *)object, kind, access, size, gettid(), name);
  fflush(stdout);
}
