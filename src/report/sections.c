#include "reporter.h"

enum { LINES_OF_SECTION_STYLE = 3 };

json_t *reporter_row(Reporter *reporter, const ReportSection *section, const Row *row) {
  json_t *entry = json_pack("{so}", "text", reporter_text(reporter, row->text));
  json_t *fields = json_object();
  for (guint i = 0; i < row->fields->len; i += 2)
    json_object_set_new(fields, row->fields->pdata[i],
                        reporter_text(reporter, row->fields->pdata[i + 1]));
  put(entry, "fields", fields);
  if (row->frame >= 0) {
    const SourceFrame *source = position_at(section->stack, row->frame).source;
    put(entry, "frame", json_integer(row->frame));
    put(entry, "file", reporter_name(reporter, source->file));
    put(entry, "line", json_count_or_null(source->line));
  }
  if (row->details->len)
    put(entry, "details", reporter_texts(reporter, row->details->pdata, row->details->len));
  const SourceSpan *span = &row->span;
  int64_t before = reporter->style.source != SOURCE_SECTION ? 0
                   : span->first_line > 0 && span->line > 0 ? span->line - span->first_line
                                                            : LINES_OF_SECTION_STYLE;
  if (span->file) put(entry, "source", build_source(reporter, span, before, 0));
  return entry;
}

json_t *reporter_section(Reporter *reporter, const ReportSection *section) {
  static const char *const places[] = {[PLACE_SECTION] = "section",
                                       [PLACE_HEADING] = "heading",
                                       [PLACE_SUMMARY] = "summary",
                                       [PLACE_WOVEN] = "woven"};
  json_t *entry = json_object();
  put(entry, "profile", reporter_text(reporter, section->profile));
  put(entry, "name", reporter_text(reporter, section->name));
  put(entry, "title", reporter_text(reporter, section->title));
  put(entry, "tid", section->stack ? json_integer(section->stack->thread->tid) : json_null());
  put(entry, "tier", json_string(section->tier));
  put(entry, "place", json_string(places[section->place]));
  json_t *rows = json_array();
  for (guint i = 0; i < section->rows->len; i++)
    json_array_append_new(rows, reporter_row(reporter, section, section->rows->pdata[i]));
  put(entry, "rows", rows);
  if (section->rows_displayed && !reporter->options->no_fold)
    put(entry, "rows_displayed", json_integer(section->rows_displayed));
  if (section->absence) put(entry, "absent", json_string(absence_code(section->absence)));
  return entry;
}

json_t *build_sections(Reporter *reporter) {
  const GPtrArray *sections = analysis_sections(reporter->analysis);
  json_t *entries = json_array();
  for (guint i = 0; i < sections->len; i++)
    json_array_append_new(entries, reporter_section(reporter, sections->pdata[i]));
  return entries;
}
