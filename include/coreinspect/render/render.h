/* Text for people, made from a report's tree and nothing else. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum { FORMAT_TEXT, FORMAT_JSON } Format;

typedef struct {
  Format format;
  bool color;
} RenderOptions;

void render_report(GString *out, const json_t *report, const RenderOptions *options);
void render_modules(GString *out, const json_t *report, const RenderOptions *options);
void render_values(GString *out, const json_t *report, const RenderOptions *options);

/* For standard error: each mistake in the expressions of `print`, with a caret under it, and
 * the warnings that may explain it. */
void render_mistakes(GString *out, const json_t *report);
