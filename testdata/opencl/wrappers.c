/* The C half of the Fortran programs. */
#include <string.h>

#include "session.h"

void ocl_open_(cl_context *context) { *context = open_context(); }

void ocl_create_read_buffer_(const cl_context *context, const int *size, cl_mem *buffer) {
  *buffer = clCreateBuffer(*context, CL_MEM_READ_ONLY, *size, NULL, NULL);
}

void ocl_create_write_buffer_(const cl_context *context, const int *size, int64_t *handle) {
  cl_int status = 0;
  cl_mem made = clCreateBuffer(*context, CL_MEM_WRITE_ONLY, *size, NULL, &status);
  REQUIRE(status == CL_SUCCESS);
  *handle = (int64_t)made;
}

void ocl_create_checked_(const cl_context *context, const int *size, cl_mem *buffer, int *status) {
  *buffer = clCreateBuffer(*context, CL_MEM_READ_WRITE, *size, NULL, status);
}

/* Its last argument is not the buffer. */
void ocl_prepare_(const cl_context *context, const int *size) {
  cl_mem scratch = clCreateBuffer(*context, CL_MEM_READ_WRITE, *size, NULL, NULL);
  expect(scratch, "buffer", "scratch");
}

void expect_(const cl_mem *buffer, const char *name, size_t length) {
  expect(*buffer, "buffer", strndupa(name, length));
}
