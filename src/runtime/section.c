#include "coreinspect/runtime/section.h"

ReportSection *report_section_create(const char *profile, const char *name, const Stack *stack) {
  ReportSection *section = g_new(ReportSection, 1);
  *section = (ReportSection){
      profile, name,           name,
      "dwarf", .stack = stack, .rows = g_ptr_array_new_with_free_func((GDestroyNotify)row_destroy)};
  return section;
}

void report_section_destroy(ReportSection *section) {
  g_ptr_array_unref(section->rows);
  g_free(section);
}

Row *row_create(void) {
  Row *row = g_new0(Row, 1);
  row->fields = g_ptr_array_new_with_free_func(g_free);
  row->details = g_ptr_array_new_with_free_func(g_free);
  row->frame = -1;
  row->subject = value_absent(NULL, ABSENT_EMPTY);
  return row;
}

void row_destroy(Row *row) {
  g_ptr_array_unref(row->fields);
  g_ptr_array_unref(row->details);
  g_free(row->span.file);
  g_free(row->span.cached_line);
  g_free(row->text);
  g_free(row);
}

void row_add_field(Row *row, const char *name, const char *value) {
  g_ptr_array_add(row->fields, g_strdup(name));
  g_ptr_array_add(row->fields, g_strdup(value));
}
