/* CPython's three encodings of where in the source each instruction comes from. */
#pragma once

#include "python.h"

typedef enum {
  LINES_BY_START,  /* 3.9 */
  LINES_BY_LENGTH, /* 3.10 */
  LINES_AND_COLUMNS,
} LineEncoding;

/* `offset` is in bytes from the first instruction; below 0 means that none has run yet. */
PythonSpan python_span_at(LineEncoding encoding, Bytes table, int32_t first_line, int64_t offset);

GArray *python_all_spans(LineEncoding encoding, Bytes table, int32_t first_line);
