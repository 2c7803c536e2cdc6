/* libcoreinspect-opencl.so: a layer for the OpenCL loader that notes each memory object where a
 * core will hold it. Every call is passed on as it came, and its result is returned as it is. */
#define CL_TARGET_OPENCL_VERSION 300
#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <execinfo.h>
#endif

#include "ledger.h"

/* The loader passes hooks no context, so the state has to be global. */
__attribute__((visibility("default")))
OpenclTable coreinspect_opencl_table = {.magic = OPENCL_TABLE_MAGIC};
static Ledger ledger;
static cl_icd_dispatch next, hooks;
static unsigned frames_wanted;

#define CALLER __builtin_return_address(0)

/* The stack from `caller` outwards. How many frames of the layer lie above it is up to the
 * compiler. */
static void capture_stack(OpenclRecord *object, void *caller) {
  object->frames[0] = (uintptr_t)caller;
  object->frame_count = 1;
#ifdef __GLIBC__
  enum { MOST_OWN_FRAMES = 5 };
  void *frames[MOST_OWN_FRAMES + OPENCL_MAX_FRAMES];
  int count = frames_wanted > 1 ? backtrace(frames, MOST_OWN_FRAMES + (int)frames_wanted) : 0;
  int at = 0;
  while (at < count && frames[at] != caller) at++;
  while (++at < count && object->frame_count < frames_wanted)
    object->frames[object->frame_count++] = (uintptr_t)frames[at];
#endif
}

static void note(OpenclRecord *object, cl_mem handle, void *caller) {
  object->handle = (uintptr_t)handle;
  object->tid = (int32_t)syscall(SYS_gettid);
  capture_stack(object, caller);
  ledger_add(&ledger, object);
}

static cl_mem note_buffer(cl_mem handle, cl_mem_flags flags, size_t size, void *caller) {
  if (handle)
    note(&(OpenclRecord){.type = CL_MEM_OBJECT_BUFFER, .flags = flags, .size = size}, handle,
         caller);
  return handle;
}

static void ask_for_extent(cl_mem image, OpenclRecord *object) {
  static const cl_image_info questions[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH,
                                            CL_IMAGE_ARRAY_SIZE};
  cl_mem_object_type type = object->type;
  /* Drivers disagree on whether a dimension that the image lacks is 0 or 1. */
  bool applies[] = {
      true,
      type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
          type == CL_MEM_OBJECT_IMAGE3D,
      type == CL_MEM_OBJECT_IMAGE3D,
      type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY,
  };
  for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
    size_t length = 0;
    if (applies[i]) next.clGetImageInfo(image, questions[i], sizeof length, &length, NULL);
    object->extent[i] = length;
  }
}

/* For all but plain buffers only the driver knows the size, and the flags that were inherited. */
static cl_mem note_other(cl_mem handle, cl_mem parent, void *caller) {
  if (!handle) return NULL;
  OpenclRecord object = {.parent = (uintptr_t)parent};
  size_t size = 0;
  size_t origin = 0;
  next.clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof object.type, &object.type, NULL);
  next.clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof object.flags, &object.flags, NULL);
  next.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, NULL);
  if (parent) next.clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
  if (object.type > CL_MEM_OBJECT_BUFFER && object.type < CL_MEM_OBJECT_PIPE)
    ask_for_extent(handle, &object);
  object.size = size;
  object.origin = origin;
  note(&object, handle, caller);
  return handle;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status) {
  return note_buffer(next.clCreateBuffer(context, flags, size, host, status), flags, size, CALLER);
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *host,
                                            cl_int *status) {
  cl_mem buffer = next.clCreateBufferWithProperties(context, properties, flags, size, host, status);
  return note_buffer(buffer, flags, size, CALLER);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *status) {
  return note_other(next.clCreateSubBuffer(parent, flags, type, region, status), parent, CALLER);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *status) {
  cl_mem image = next.clCreateImage(context, flags, format, shape, host, status);
  return note_other(image, image ? shape->buffer : NULL, CALLER);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *shape, void *host, cl_int *status) {
  cl_mem image =
      next.clCreateImageWithProperties(context, properties, flags, format, shape, host, status);
  return note_other(image, image ? shape->buffer : NULL, CALLER);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row_pitch, void *host,
                              cl_int *status) {
  cl_mem image =
      next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, status);
  return note_other(image, NULL, CALLER);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch,
                              size_t slice_pitch, void *host, cl_int *status) {
  cl_mem image = next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                      slice_pitch, host, status);
  return note_other(image, NULL, CALLER);
}

static cl_int retain(cl_mem handle) {
  cl_int status = next.clRetainMemObject(handle);
  if (status == CL_SUCCESS) ledger_retain(&ledger, (uintptr_t)handle);
  return status;
}

static cl_int release(cl_mem handle) {
  uint64_t serial = ledger_serial(&ledger, (uintptr_t)handle);
  cl_int status = next.clReleaseMemObject(handle);
  if (status == CL_SUCCESS && serial) ledger_release(&ledger, (uintptr_t)handle, serial);
  return status;
}

/* The loader routes an entry that stays null past the layer. */
static void install_hooks(void) {
#define HOOK(entry, hook) hooks.entry = next.entry ? (hook) : NULL
  HOOK(clCreateBuffer, create_buffer);
  HOOK(clCreateBufferWithProperties, create_buffer_with_properties);
  HOOK(clCreateSubBuffer, create_sub_buffer);
  HOOK(clCreateImage, create_image);
  HOOK(clCreateImageWithProperties, create_image_with_properties);
  HOOK(clCreateImage2D, create_image_2d);
  HOOK(clCreateImage3D, create_image_3d);
  HOOK(clRetainMemObject, retain);
  HOOK(clReleaseMemObject, release);
#undef HOOK
}

static unsigned setting(const char *name, unsigned usual, unsigned most) {
  const char *text = getenv(name);
  if (!text || !*text) return usual;
  char *end = NULL;
  unsigned long number = strtoul(text, &end, 10);
  if (!*end && number >= 1 && number <= most) return number;
  fprintf(stderr, "libcoreinspect-opencl: %s must be a number from 1 to %u; using %u\n", name, most,
          usual);
  return usual;
}

/* A child must not inherit the lock from a thread that it does not have. */
static void before_fork(void) { pthread_mutex_lock(&ledger.lock); }
static void after_fork(void) { pthread_mutex_unlock(&ledger.lock); }

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
  static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  const void *answer = param_name == CL_LAYER_API_VERSION ? &version : NULL;
  size_t size = sizeof version;
#ifdef CL_LAYER_NAME
  if (param_name == CL_LAYER_NAME) {
    answer = "coreinspect";
    size = strlen(answer) + 1;
  }
#endif
  if (!answer || (param_value && param_value_size < size)) return CL_INVALID_VALUE;
  if (param_value) memcpy(param_value, answer, size);
  if (param_value_size_ret) *param_value_size_ret = size;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
  static bool is_started;
  size_t size = num_entries * sizeof(void *);
  if (size > sizeof next) size = sizeof next;
  if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret ||
      size <= offsetof(cl_icd_dispatch, clGetImageInfo))
    return CL_INVALID_VALUE;
  /* Named twice, the layer would become its own next one, and no call would ever return. */
  if (__atomic_exchange_n(&is_started, true, __ATOMIC_SEQ_CST)) return CL_INVALID_OPERATION;

  memcpy(&next, target_dispatch, size);
  install_hooks();
  frames_wanted = setting("COREINSPECT_OPENCL_FRAMES", OPENCL_MAX_FRAMES, OPENCL_MAX_FRAMES);
  ledger_open(&ledger, &coreinspect_opencl_table,
              setting("COREINSPECT_OPENCL_BUFFERS", OPENCL_DEFAULT_CAPACITY, OPENCL_MAX_CAPACITY));
  pthread_atfork(before_fork, after_fork, after_fork);
  /* The first walk loads the unwinder, which is better done here than under a program's locks. */
  capture_stack(&(OpenclRecord){0}, CALLER);
  *num_entries_ret = size / sizeof(void *);
  *layer_dispatch_ret = &hooks;
  return CL_SUCCESS;
}
