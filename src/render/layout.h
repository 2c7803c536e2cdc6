/* The parts of the layout, in the order of the report. */
#pragma once

#include "coreinspect/base/text.h"
#include "coreinspect/render/tree.h"
#include "page.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)::"

typedef void (*Layout)(Page *page, const json_t *tree);

/* The tree as JSON, or laid out as text or Markdown. */
void render_with(GString *out, const json_t *tree, const RenderOptions *options, Layout lay_out);

void render_groups(Page *page, const json_t *result);
void render_summary(Page *page, const json_t *report);
void render_warnings(Page *page, const json_t *report);
void render_hidden(Page *page, const json_t *report);
void render_threads(Page *page, const json_t *report);
void render_outlines(Page *page, const json_t *report);
/* NULL for a thread that is given in full. */
const json_t *outline_of(const json_t *report, const json_t *thread);
/* Columns that suit the frames of all these threads. */
Columns measure_frames(const Page *page, const GPtrArray *threads);
/* NULL for a native frame, whatever it was compiled from. */
const char *runtime_of(const json_t *frame);
/* Gives the frames that differ from `other`'s, and refers to it for the callers. It writes nothing
 * and returns false if that would save little. */
bool render_frames_like(Page *page, const json_t *thread, const json_t *other);
/* `blame` may be NULL. */
void render_frames(Page *page, const json_t *thread, const json_t *blame);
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
char *module_offset(const json_t *frame);
char *module_text(const json_t *frame, size_t room);
/* The name by which its users know the process. */
const char *program_name(const json_t *report);
char *signature_text(const char *id, const char *kind, const json_t *with_frames);
char *heap_block_text(const json_t *block);
bool section_is_under_thread(const json_t *section);
char *section_title(const json_t *section);

/* A name that is wider than `room` loses its lists of arguments, but for the one that tells most.
 * `callee` may be NULL. The caller frees these. */
char *name_to_fit(const char *name, const char *callee, size_t room);
/* Without its outer namespaces too. */
char *name_in_brief(const char *name);

/* The tids of threads or sections, as ranges. */
void append_tids(GString *text, const GPtrArray *group);
/* Who the threads are and what they wait for, with fewer ids and names if `room` is short. The
 * caller frees it. */
GString *heading_text(const GPtrArray *group, const char *remark, size_t room);
/* A section whose place is the heading, such as "[holds the GIL]". */
void append_tag(GString *text, const json_t *section);
/* With those that each stands for. */
long long count_threads(const GPtrArray *group);
