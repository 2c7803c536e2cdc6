/* Text for people, made from a report's tree and nothing else. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON } Format;

typedef struct {
  Format format;
  bool color;
  size_t max_characters; /* of Markdown; 0 for no limit */
  size_t terminal_width; /* 0 unless the text goes to one */
} RenderOptions;

typedef void (*Renderer)(GString *out, const json_t *tree, const RenderOptions *options);

void render_report(GString *out, const json_t *report, const RenderOptions *options);
void render_modules(GString *out, const json_t *report, const RenderOptions *options);
void render_heap(GString *out, const json_t *tree, const RenderOptions *options);
void render_batch(GString *out, const json_t *result, const RenderOptions *options);
void render_values(GString *out, const json_t *report, const RenderOptions *options);

/* For standard error: each mistake in the expressions of `print`, with a caret under it, and
 * the warnings that may explain it. */
void render_mistakes(GString *out, const json_t *report);

/* The pieces that the shell shows. */

typedef enum {
  VALUES_FITTED, /* a value that is too long for a line takes several */
  VALUES_ON_ONE_LINE,
  VALUES_OPEN, /* every struct does */
} ValueLayout;

/* `name` may be NULL. */
void render_variable(GString *out, const char *name, const json_t *variable, ValueLayout layout,
                     const RenderOptions *options);
void render_variable_list(GString *out, const json_t *variables, ValueLayout layout,
                          const RenderOptions *options);
void render_fitted_values(GString *out, const json_t *report, const RenderOptions *options);
void render_cells(GString *out, const json_t *tree, const RenderOptions *options);
void render_listing(GString *out, const json_t *source, const RenderOptions *options);
void render_report_summary(GString *out, const json_t *report, const RenderOptions *options);
void render_one_thread(GString *out, const json_t *thread, const RenderOptions *options);
void render_one_frame(GString *out, const json_t *frame, const RenderOptions *options);
void render_one_section(GString *out, const json_t *section, const RenderOptions *options);
void render_holders(GString *out, const json_t *result, const RenderOptions *options);
