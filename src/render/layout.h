/* The parts of the layout, in the order of the report. */
#pragma once

#include "coreinspect/render/tree.h"
#include "page.h"

typedef void (*Layout)(Page *page, const json_t *tree);

/* The tree as JSON, or laid out as text or Markdown. */
void render_with(GString *out, const json_t *tree, const RenderOptions *options, Layout lay_out);

void render_groups(Page *page, const json_t *result);
void render_summary(Page *page, const json_t *report);
void render_warnings(Page *page, const json_t *report);
void render_hidden(Page *page, const json_t *report);
void render_threads(Page *page, const json_t *report);
/* `blame` may be NULL. */
void render_frames(Page *page, const json_t *thread, const json_t *blame);
void render_variables(Page *page, size_t indent, const json_t *frame, const char *key);
void render_registers(Page *page, const json_t *owner);
void render_source(Page *page, size_t indent, const json_t *source);
void render_rows(Page *page, const json_t *section);
void render_summary_sections(Page *page, const json_t *report);
void render_process_sections(Page *page, const json_t *report);
/* The sections of a group of threads, each said once. It empties the array's entries. */
void render_thread_sections(Page *page, GPtrArray *sections, guint thread_count);
void render_module_table(Page *page, const json_t *report, bool only_on_stacks);

void render_value_lines(Page *page, const json_t *report);

/* A variable's value, or why it has none. The caller frees it. */
char *variable_text(const json_t *variable);

/* "file:line", or "". The caller frees these. */
char *source_place(const json_t *frame);
char *signature_text(const char *id, const char *kind, const json_t *with_frames);
char *heap_block_text(const json_t *block);
char *section_title(const json_t *section);

/* The tids of threads or sections, as ranges. */
void append_tids(GString *text, const GPtrArray *group);

static inline const char *plural(long long count) { return count == 1 ? "" : "s"; }
