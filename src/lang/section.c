#include "coreinspect/lang/section.h"

static void row_destroy(Row *row) {
  g_ptr_array_unref(row->fields);
  g_ptr_array_unref(row->details);
  g_free(row->span.file);
  g_free(row->span.cached_line);
  g_free(row->text);
  g_free(row);
}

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

Row *report_section_add_row(ReportSection *section) {
  Row *row = g_new0(Row, 1);
  row->fields = g_ptr_array_new_with_free_func(g_free);
  row->details = g_ptr_array_new_with_free_func(g_free);
  row->frame = -1;
  row->subject = value_absent(NULL, ABSENT_EMPTY);
  g_ptr_array_add(section->rows, row);
  return row;
}

void row_add_field(Row *row, const char *name, const char *value) {
  g_ptr_array_add(row->fields, g_strdup(name));
  g_ptr_array_add(row->fields, g_strdup(value));
}

void row_add_fieldf(Row *row, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *value = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  row_add_field(row, name, value);
}
