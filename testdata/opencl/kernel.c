/* Runs a kernel that writes through a null buffer. */
#include "session.h"

int main(void) {
  const char *source = "kernel void scale_rows(global int *rows) { rows[get_global_id(0)] = 7; }";
  cl_context context = open_context();
  cl_device_id device = NULL;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  REQUIRE(clBuildProgram(program, 1, &device, NULL, NULL, NULL) == CL_SUCCESS);
  cl_kernel kernel = clCreateKernel(program, "scale_rows", NULL);
  cl_mem rows = NULL;
  size_t count = 1;
  REQUIRE(clSetKernelArg(kernel, 0, sizeof rows, &rows) == CL_SUCCESS);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
  return clFinish(queue);
}
