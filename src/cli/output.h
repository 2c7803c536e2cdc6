#pragma once

#include "options.h"

/* Writes to standard output if `path` is NULL. A file is replaced in one step, and never if it is
 * an input, a program or a core. With --show, only its owner can read it. */
bool output_write(const Options *options, const char *path, const GString *text, GError **error);

/* Writes the tree in the chosen format to --output, and as JSON to --json-out if that is given. */
bool output_deliver(const Options *options, Renderer render, const json_t *tree, GError **error);

/* A core goes to --output, which only its owner can read. It replaces text or a small core, or
 * for `capture` an earlier capture, and never an input. This says so before any work is done. */
bool output_check_for_core(const Options *options, GError **error);
bool output_write_core(const Options *options, const GString *core, GError **error);
/* The same for one that `fill` writes into an empty file. */
bool output_fill_core(const Options *options, bool (*fill)(int fd, void *data, GError **error),
                      void *data, GError **error);

/* The user's, with the width that the terminal has now if the text goes to one. */
RenderOptions output_render_options(const Options *options);
