#pragma once

#include "options.h"

/* Writes to standard output if `path` is NULL. A file is replaced in one step, and never if it is
 * an input, a program or a core. With --show, only its owner can read it. */
bool output_write(const Options *options, const char *path, const GString *text, GError **error);

/* Writes the tree in the chosen format to --output, and as JSON to --json-out if that is given. */
bool output_deliver(const Options *options, Renderer render, const json_t *tree, GError **error);
