/* What the shell's commands do. Nothing is hidden. */
#pragma once

#include "options.h"

typedef struct {
  const RenderOptions *render;
  Analysis *analysis;
  Reporter *reporter;
  const json_t *report; /* only to be displayed */
  Focus focus;
  GString *out;
  bool is_incomplete; /* some result was a mistake, unavailable, or cut by a budget */
} Shell;

bool shell_run(Shell *shell, char *line, GError **error);

/* The words that could stand where the last word of `line` does. */
GPtrArray *shell_complete(Shell *shell, const char *line);
