/* A source file as a compiler sees it: lines, and the places where tokens start. */
#pragma once

#include "coreinspect/base/cursor.h"

/* Columns are byte offsets from 0, the end excluded; -1 if unknown. */
typedef struct {
  char *file;
  int64_t line, column, end_line, end_column;
  int64_t first_line; /* where the construct around it starts, or 0 */
  char *cached_line;  /* if the core has the text */
  bool is_checked;    /* its file is known to fit the debug info */
} SourceSpan;

typedef struct {
  GString *text;       /* without a byte order mark or carriage returns */
  GArray *line_starts; /* size_t */
  bool *starts_token;  /* by offset; NULL if the language is not known */
} SourceText;

SourceText source_text_read(Bytes file, bool is_c_family);
void source_text_clear(SourceText *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceText, source_text_clear)

/* Without its end; the data is NULL if there is no such line. */
Bytes source_text_line(const SourceText *source, int64_t number);

/* How many bytes of a name or a number start here. */
size_t word_length(const char *text);

/* True if there is code on the span's line, and tokens start and end where the span does. */
bool source_text_has_span(const SourceText *source, const SourceSpan *span);
