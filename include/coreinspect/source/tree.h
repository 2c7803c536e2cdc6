/* The user's source files. They are only ever read from under a --source-dir: a path in a core must
 * not be able to pull a local file into a ticket. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"
#include "coreinspect/source/text.h"

typedef struct SourceTree SourceTree;

/* `roots` may be NULL. `on_misfit` is told of each file that is not the one that was compiled. */
SourceTree *source_tree_create(char **roots, void (*on_misfit)(void *data, const char *message),
                               void *data);
void source_tree_destroy(SourceTree *tree);

/* The file that the core calls `path`, unchecked; or NULL. */
const SourceText *source_tree_text(SourceTree *tree, const char *path);

/* The file that the frame's function was compiled from. `callee` is the function that the frame has
 * called, or NULL. False if there is a file that does not fit; without any, `*file` is empty. */
bool source_tree_check(SourceTree *tree, const SourceFrame *frame, const char *callee, Bytes *file);

/* Tells, once for each file that was found, why it does not fit; `misfit` follows "it". */
void source_tree_report(SourceTree *tree, const char *path, const char *misfit);
