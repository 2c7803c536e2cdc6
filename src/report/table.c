#include "table.h"

#include "coreinspect/value/naming.h"

json_t *table_create(bool has_heading) {
  return json_pack("{s[] sb}", "table", "has_heading", has_heading);
}

void table_add_row(Reporter *reporter, json_t *table, const char *const *cells, size_t count) {
  json_t *row = json_array();
  for (size_t i = 0; i < count; i++)
    if (cells[i]) json_array_append_new(row, reporter_text(reporter, cells[i]));
  json_array_append_new(json_object_get(table, "table"), row);
}

void table_add_line(Reporter *reporter, json_t *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  TABLE_ADD(reporter, table, line);
}

Digits hex_digits(uint64_t number) {
  Digits digits;
  g_snprintf(digits.text, sizeof digits.text, "0x%" G_GINT64_MODIFIER "x", number);
  return digits;
}

Digits decimal_digits(int64_t number) {
  Digits digits;
  g_snprintf(digits.text, sizeof digits.text, "%" G_GINT64_FORMAT, number);
  return digits;
}

char *address_label(Reporter *reporter, uint64_t address) {
  GString *label = g_string_new(hex_digits(address).text);
  address_append_symbol(reporter->inspector, address, label);
  return g_string_free(label, FALSE);
}

Absence append_value(Reporter *reporter, Value value, const FormatOptions *options, GString *out) {
  Absence absence = value_format(reporter->inspector, value, options, out).absence;
  absence_append(out, absence);
  return absence;
}
