/* The parts of the layout, in the order of the report. */
#pragma once

#include "page.h"
#include "tree.h"

void render_summary(Page *page, const json_t *report);
void render_warnings(Page *page, const json_t *report);
void render_threads(Page *page, const json_t *report);
void render_frames(Page *page, const json_t *thread);
void render_module_table(Page *page, const json_t *report, bool only_on_stacks);

void render_value_lines(Page *page, const json_t *report);

/* A variable's value, or why it has none. The caller frees it. */
char *variable_text(const json_t *variable);

static inline const char *plural(long long count) { return count == 1 ? "" : "s"; }
