/* Memory as numbers and strings, and the places where a search found something. */
#include "coreinspect/base/text.h"
#include "table.h"

enum { LONGEST_STRING = 4096 };

static Type *unit_type(Reporter *reporter, const MemoryCursor *cursor) {
  DebugInfo *info = inspector_debug_info(reporter->inspector);
  return cursor->letter == 'f' && cursor->unit >= sizeof(float)
             ? type_real(info, cursor->unit)
             : type_integer(info, cursor->unit, true);
}

/* Each of these adds one row, takes what it shows off `*count`, and moves the cursor past that. */

static Absence add_numbers(Reporter *reporter, json_t *table, const char *label,
                           MemoryCursor *cursor, uint64_t *count) {
  FormatOptions options = {LIMITS_FOR_PRINT, .letter = cursor->letter == 'x' ? 'z' : cursor->letter,
                           .pads_bits = true};
  g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(cells, g_strdup(label));
  Absence absence = PRESENT;
  for (unsigned room = MIN(16 / cursor->unit, 8); room && *count && !absence; room--, --*count) {
    GString *cell = g_string_new(NULL);
    absence = append_value(reporter, value_at(unit_type(reporter, cursor), cursor->address),
                           &options, cell);
    g_ptr_array_add(cells, g_string_free(cell, FALSE));
    if (!absence) cursor->address += cursor->unit;
  }
  table_add_row(reporter, table, (const char *const *)cells->pdata, cells->len);
  return absence;
}

static Absence add_string(Reporter *reporter, json_t *table, const char *label,
                          MemoryCursor *cursor, uint64_t *count) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GString) cell = g_string_new(NULL);
  Absence absence = process_read_string(reporter->process, cursor->address, LONGEST_STRING, text);
  if (text->len || !absence) {
    text_append_escaped(g_string_append_c(cell, '"'), text->str, text->len, '"');
    g_string_append(cell, absence ? "\"... " : "\"");
  }
  TABLE_ADD(reporter, table, label, absence_append(cell, absence)->str);
  cursor->address += text->len + !absence;
  --*count;
  return absence;
}

json_t *reporter_memory(Reporter *reporter, MemoryCursor *cursor, int64_t count,
                        bool *is_incomplete) {
  json_t *table = table_create(false);
  uint64_t left = ABS(count);
  if (count < 0) cursor->address -= left * cursor->unit;
  uint64_t start = cursor->address;
  for (Absence absence = PRESENT; left && (!absence || absence == ABSENT_OVER_BUDGET);) {
    g_autofree char *place = address_label(reporter, cursor->address);
    g_autofree char *label = g_strconcat(place, ":", NULL);
    absence =
        (cursor->letter == 's' ? add_string : add_numbers)(reporter, table, label, cursor, &left);
    *is_incomplete |= absence != PRESENT;
  }
  if (count < 0) cursor->address = start;
  return table;
}

json_t *reporter_matches(Reporter *reporter, const GArray *addresses, guint most, uint64_t unread) {
  json_t *table = table_create(false);
  FOR_EACH_ELEMENT (const uint64_t, address, addresses) {
    g_autofree char *label = address_label(reporter, *address);
    TABLE_ADD(reporter, table, label);
  }
  if (!addresses->len)
    TABLE_ADD(reporter, table, "Pattern not found.");
  else
    table_add_line(reporter, table, "%u pattern%s found%s.", addresses->len,
                   addresses->len == 1 ? "" : "s",
                   addresses->len == most ? "; the search stopped there" : "");
  g_autofree char *size = text_size(unread);
  if (unread)
    table_add_line(reporter, table, "Not searched, because the core lacks it: %s of this range.",
                   size);
  return table;
}
