/* The table of live OpenCL memory objects: libcoreinspect-opencl.so writes it, and coreinspect
 * reads it from a core. docs/opencl.md describes it. This header needs nothing but the compiler.
 *
 * Within one version, fields are only added at the ends, and readers step by `record_size`. */
#pragma once

#include <stdint.h>

#define OPENCL_TABLE_MAGIC "coreinspect-ocl" /* 16 bytes with its NUL */
#define OPENCL_TABLE_SYMBOL "coreinspect_opencl_table"

enum {
  OPENCL_TABLE_VERSION = 1,
  OPENCL_MAX_FRAMES = 16,
  OPENCL_DEFAULT_CAPACITY = 1 << 16,
  OPENCL_MAX_CAPACITY = 1 << 20,
};

typedef struct {
  char magic[16];
  uint64_t self; /* the address of this header, which tells it from a copy of the magic */
  uint32_t version;
  uint32_t record_size;
  uint64_t records;  /* the address of the first */
  uint32_t capacity; /* 0 if there was no memory for them */
  uint32_t used;     /* no record from this index on was ever written */
  uint64_t created;  /* objects so far, whether recorded or not */
  uint64_t dropped;  /* those that found the table full */
} OpenclTable;

/* A process can die between any two stores. So `handle` is set last and cleared first, and a
 * reader needs no lock. */
typedef struct {
  uint64_t handle; /* the cl_mem; 0 in a free record */
  uint64_t serial; /* from 1, in the order of creation: handles are reused, serials are not */
  uint64_t size;
  uint64_t flags;  /* cl_mem_flags */
  uint64_t parent; /* the object whose memory this one shares, or 0 */
  uint64_t origin; /* of a sub-buffer in its parent */
  uint32_t type;   /* cl_mem_object_type; 0 if the driver would not say */
  int32_t tid;
  uint32_t references; /* the program's own; 0 if only its children keep it */
  uint32_t frame_count;
  uint32_t extent[4];                 /* of an image: width, height, depth, layers; 0 if unused */
  uint64_t frames[OPENCL_MAX_FRAMES]; /* return addresses, innermost first */
} OpenclRecord;

_Static_assert(sizeof(OpenclTable) == 64 && sizeof(OpenclRecord) == 208, "the format is fixed");
