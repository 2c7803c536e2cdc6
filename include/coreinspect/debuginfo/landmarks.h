/* What the debug info says about the text of a frame's source file. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

/* A place where the file has code, or declares `name`. */
typedef struct {
  unsigned line, column; /* from 1; the column is 0 if unknown */
  const char *name;      /* NULL for code */
  bool is_function;
} Landmark;

/* The file's MD5, if the compiler recorded it. */
Bytes frame_file_md5(const SourceFrame *frame);

/* Those in the frame's file, of the whole function that holds its code and of all that is inlined
 * there. Without a function, those of the unit's line table. */
GArray *frame_landmarks(const SourceFrame *frame);

/* What the file declares below the frame's line, outside functions. */
GArray *frame_later_declarations(const SourceFrame *frame);

/* True if the source is C or C++. */
bool frame_is_c_family(const SourceFrame *frame);
