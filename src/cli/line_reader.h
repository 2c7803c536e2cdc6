/* Lines from a terminal, with editing, history and completion, or from a pipe. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct LineReader LineReader;

/* Returns the words that could stand where the last word of `line` does. */
typedef GPtrArray *(*Completer)(void *data, const char *line);

LineReader *line_reader_create(Completer complete, void *data);
void line_reader_destroy(LineReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineReader, line_reader_destroy)

/* The next line, which the caller frees; NULL at the end. A pipe is not prompted. */
char *line_reader_next(LineReader *reader, const char *prompt);
