#include "coreinspect/runtime/opencl.h"
#include "python.h"
#include "source.h"
#include "variables.h"

enum { LINES_OF_SECTION_STYLE = 3 };

static json_t *build_row(Builder *builder, const ReportSection *section, const Row *row) {
  json_t *entry = json_pack("{so}", "text", builder_text(builder, row->text));
  json_t *fields = json_object();
  for (guint i = 0; i < row->fields->len; i += 2)
    json_object_set_new(fields, row->fields->pdata[i],
                        builder_text(builder, row->fields->pdata[i + 1]));
  put(entry, "fields", fields);
  if (row->frame >= 0) {
    const SourceFrame *source = position_at(section->stack, row->frame).source;
    put(entry, "frame", json_integer(row->frame));
    put(entry, "file", builder_name(builder, source->file));
    put(entry, "line", json_count_or_null(source->line));
  }
  json_t *details = row->details->len ? json_array() : NULL;
  for (guint i = 0; i < row->details->len; i++)
    json_array_append_new(details, builder_text(builder, row->details->pdata[i]));
  if (details) put(entry, "details", details);
  const SourceSpan *span = &row->span;
  int64_t before = builder->options->source_style != SOURCE_SECTION ? 0
                   : span->first_line > 0 && span->line > 0         ? span->line - span->first_line
                                                                    : LINES_OF_SECTION_STYLE;
  if (span->file) put(entry, "source", build_source(builder, span, before, 0));
  return entry;
}

static json_t *build_section(Builder *builder, const ReportSection *section) {
  static const char *const places[] = {[PLACE_SECTION] = "section",
                                       [PLACE_HEADING] = "heading",
                                       [PLACE_SUMMARY] = "summary",
                                       [PLACE_WOVEN] = "woven"};
  json_t *entry = json_object();
  put(entry, "profile", builder_text(builder, section->profile));
  put(entry, "name", builder_text(builder, section->name));
  put(entry, "title", builder_text(builder, section->title));
  put(entry, "tid", section->stack ? json_integer(section->stack->thread->tid) : json_null());
  put(entry, "tier", json_string(section->tier));
  put(entry, "place", json_string(places[section->place]));
  json_t *rows = json_array();
  for (guint i = 0; i < section->rows->len; i++)
    json_array_append_new(rows, build_row(builder, section, section->rows->pdata[i]));
  put(entry, "rows", rows);
  if (section->rows_displayed && !builder->options->no_fold)
    put(entry, "rows_displayed", json_integer(section->rows_displayed));
  if (section->absence) put(entry, "absent", json_string(absence_code(section->absence)));
  if (section->absence == ABSENT_OVER_BUDGET)
    builder_warn(builder, "limit-reached", "the section %s of %s is longer than is shown",
                 section->name, section->profile);
  return entry;
}

json_t *build_sections(Builder *builder) {
  g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
  FormatOptions format = builder_format(builder, LIMITS_FOR_LOCALS);
  g_ptr_array_set_size(builder->sections, 0);
  add_python_sections(builder);
  frameworks_run(builder->frameworks, builder->stacks, &format, builder->sections, problems);
  opencl_run(builder->inspector, builder->stacks, &format,
             (SourceReader){builder, builder_read_source}, builder->sections);
  for (guint i = 0; i < problems->len; i++)
    builder_warn(builder, "profile-unresolved", "%s", (char *)problems->pdata[i]);
  int32_t only = builder->options->only_thread;
  json_t *entries = json_array();
  for (guint i = 0; i < builder->sections->len; i++) {
    const ReportSection *section = builder->sections->pdata[i];
    if (!only || !section->stack || section->stack->thread->tid == only)
      json_array_append_new(entries, build_section(builder, section));
  }
  return entries;
}
