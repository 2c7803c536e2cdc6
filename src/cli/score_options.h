/* The options of `score` and `bisect`, as typed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
  char **expect, **modules;
  char *threshold;
  char *directory, *name, *find, *seconds, *runs;
  gboolean sweep, any_signature, quiet;
} ScoreOptions;

void score_options_add(GOptionContext *context, ScoreOptions *options);
void bisect_options_add(GOptionContext *context, ScoreOptions *options);
void score_options_clear(ScoreOptions *options);

/* A number from 0 to 1. If `text` is NULL, `*score` stays as it is. */
bool score_option_parse(const char *option, const char *text, double *score, GError **error);
