/* Values as text. */
#pragma once

#include "coreinspect/value/value.h"

typedef struct {
  unsigned depth;    /* of aggregates that are opened */
  unsigned elements; /* of each container */
  unsigned parts;    /* of the whole value */
  unsigned characters;
} FormatLimits;

#define LIMITS_FOR_ARGUMENTS ((FormatLimits){1, 4, 5, 64})
#define LIMITS_FOR_LOCALS ((FormatLimits){3, 16, 48, 200})
#define LIMITS_FOR_PRINT ((FormatLimits){24, 1000, 100000, 1 << 16})

typedef struct {
  FormatLimits limits;
  bool is_for_report;
  bool hides_text;        /* strings, byte arrays, and numbers that read as text */
  char letter;            /* one of gdb's "xzotducaf", for every scalar; or 0 */
  bool pads_bits;         /* with 't', to the size of the type */
  bool is_raw;            /* the members of a container, and no summary from a profile */
  bool is_hexadecimal;    /* integers only, unlike a letter */
  bool keeps_static_type; /* an object is not shown as the class that it really is */
  bool names_addresses;   /* a pointer into a function or a global has " <symbol+offset>" */
  bool shows_statics;     /* a class's static members follow its others */
} FormatOptions;

/* True if the process had this address mapped, with or without a tag in its top byte. Without a
 * process, true for the ranges where Linux puts programs, libraries and stacks. */
bool number_is_address(const Process *process, uint64_t number);

/* True if the bytes of a number look like part of a string. An address does only by chance. */
bool number_reads_as_text(const Process *process, const void *bytes, size_t size);

/* Text makes long fractions; 0.7 is "333?" only by chance. `size` is in bytes. */
static inline bool real_is_round(long double number, int digits, size_t size) {
  long double magnitude = number < 0 ? -number : number;
  return digits <= (int)size && magnitude > 1e-9 && magnitude < 1e15;
}

typedef struct {
  Absence absence;    /* if nothing of the value could be read; no text is appended then */
  bool is_incomplete; /* a part is absent, or a limit was reached */
} FormatResult;

FormatResult value_format(Inspector *inspector, Value value, const FormatOptions *options,
                          GString *out);

/* Lets profiles say how a type reads. A hook returns false to leave the object to the default. */
typedef struct {
  void *data;
  bool (*summarize)(void *data, Value object, const FormatOptions *options, GString *out);
  bool (*list_items)(void *data, Value object, Value *items);
} TypeHooks;

void inspector_set_type_hooks(Inspector *inspector, TypeHooks hooks);
