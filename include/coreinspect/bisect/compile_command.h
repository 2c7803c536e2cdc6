/* A command that compiles and links a program, taken apart so that each source builds alone. */
#pragma once

#include <glib.h>

typedef struct {
  char **words;
  GByteArray *roles;    /* one for each word */
  GPtrArray *sources;   /* point into `words` */
  GPtrArray *languages; /* for each source, what -x had set: "none" by default */
} CompileCommand;

CompileCommand *compile_command_parse(char *const *words, GError **error);
void compile_command_destroy(CompileCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompileCommand, compile_command_destroy)

/* The caller frees these. A `limit` of -1 runs every pass. There is an object for each source. */
char **compile_command_for_source(const CompileCommand *command, unsigned source, int limit,
                                  const char *object);
char **compile_command_for_link(const CompileCommand *command, const char *const *objects,
                                const char *program);
