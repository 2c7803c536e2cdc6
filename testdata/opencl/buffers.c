/* Makes memory objects in every way that OpenCL has, and aborts. */
#include "session.h"

#define MAKE(size) clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL)

struct layer {
  const char *name;
  cl_mem weights, tiles[3];
  struct layer *next;
};

static cl_context context;
cl_mem input;
static struct layer *network;

static __attribute__((noinline)) void make_into(cl_mem *out, size_t size) {
  *out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, size, NULL, NULL);
}

static cl_mem make(size_t size) { return clCreateBuffer(context, 0, size, NULL, NULL); }

static void make_buffers(void) {
  static cl_mem cache;
  static char host[512];
  cl_int status = 0;
  input = clCreateBuffer(context, CL_MEM_READ_ONLY, 1 << 20, NULL, &status); /* the largest */
  expect(input, "buffer", "input");
  cache = /* not = this; */
      clCreateBufferWithProperties(context, NULL, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                   sizeof host, host, &status);
  expect(cache, "buffer", "cache");

  network = calloc(1, sizeof *network);
  network->next = network;
  if (!(network->weights = MAKE(3000))) exit(1);
  expect(network->weights, "buffer", "network->weights");
  for (size_t i = 0; i < 3; i++) {
    network->tiles[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, 100 * (i + 1), NULL, NULL);
    expect(network->tiles[i], "buffer", "network->tiles[i]");
  }

  cl_mem result = NULL;
  make_into(&result, 700);
  expect(result, "buffer", "result");
  cl_mem returned = make(800);
  expect(returned, "buffer", "returned");
}

static void make_images(void) {
  cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};
  cl_image_desc flat = {CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 16};
  cl_image_desc stack = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 4, .image_array_size = 3};
  cl_mem photo = clCreateImage(context, CL_MEM_READ_ONLY, &rgba, &flat, NULL, NULL);
  expect(photo, "image2d", "photo");
  cl_mem film = clCreateImageWithProperties(context, NULL, 0, &rgba, &stack, NULL, NULL);
  expect(film, "image2d-array", "film");
  cl_mem old = clCreateImage2D(context, CL_MEM_WRITE_ONLY, &rgba, 5, 6, 0, NULL, NULL);
  expect(old, "image2d", "old");
  cl_mem volume = clCreateImage3D(context, CL_MEM_READ_ONLY, &rgba, 4, 5, 6, 0, 0, NULL, NULL);
  expect(volume, "image3d", "volume");
}

static void retain_and_release(void) {
  cl_int status = 0;
  REQUIRE(!clCreateBuffer(context, 0, 0, NULL, &status) && status == CL_INVALID_BUFFER_SIZE);
  REQUIRE(!clCreateImage(context, 0, NULL, NULL, NULL, &status) && status != CL_SUCCESS);
  REQUIRE(clRetainMemObject(NULL) == CL_INVALID_MEM_OBJECT);
  REQUIRE(clReleaseMemObject(NULL) == CL_INVALID_MEM_OBJECT);

  cl_mem shared = MAKE(900);
  for (int i = 0; i < 3; i++) clRetainMemObject(shared);
  clReleaseMemObject(shared);
  expect(shared, "buffer", "shared");

  cl_buffer_region region = {1024, 256};
  cl_mem whole = clCreateBuffer(context, CL_MEM_READ_ONLY, 4096, NULL, NULL);
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  expect(whole, "buffer", "whole");
  expect(part, "sub-buffer", "part");
  clReleaseMemObject(whole);

  whole = MAKE(8192);
  part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  clReleaseMemObject(whole);
  clReleaseMemObject(part);
}

int main(void) {
  context = open_context();
  make_buffers();
  make_images();
  retain_and_release();
  cl_mem volatile none = NULL;
  cl_mem volatile freed = MAKE(64);
  clReleaseMemObject(freed);
  abort();
}
