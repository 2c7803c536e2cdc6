/* Where a frame is, as text: in the source, and in a module. */
#include "coreinspect/base/text.h"
#include "layout.h"

char *source_place(const json_t *frame) {
  const char *file =
      get_string_or(frame, "package_path", path_basename(get_string_or(frame, "file", "")));
  long long line = get_integer(frame, "line");
  return *file && line ? g_strdup_printf("%s:%lld", file, line) : g_strdup(file);
}

const char *runtime_of(const json_t *frame) {
  return json_object_get(frame, "index") ? NULL : get_string(frame, "language");
}

char *module_offset(const json_t *frame) {
  if (!get_string(frame, "module")) return g_strdup(get_string_or(frame, "pc", "address hidden"));
  return g_strdup_printf("%s+%s", get_string(frame, "module"), get_string_or(frame, "offset", ""));
}

/* A long name loses its suffixes and then its middle; the table of modules has all of it. */
char *module_text(const json_t *frame, size_t room) {
  enum { SHORTEST_NAME = 8 };
  const char *language = runtime_of(frame);
  if (language)
    return g_strdup_printf("%c%s", g_ascii_toupper(*language), language + (*language != 0));
  if (get_flag(frame, "inlined")) return g_strdup("inlined");
  g_autofree char *whole = module_offset(frame);
  const char *name = get_string(frame, "module");
  if (!name || text_width(whole) <= room) return g_steal_pointer(&whole);
  const char *offset = whole + strlen(name);
  glong most = MAX((glong)room - (glong)strlen(offset), SHORTEST_NAME);
  glong stem = g_utf8_strlen(name, (gssize)module_stem_length(name));
  glong ending = stem <= most ? 0 : (most - 3) / 2;
  g_autofree char *head = g_utf8_substring(name, 0, stem <= most ? stem : most - 3 - ending);
  g_autofree char *tail = g_utf8_substring(name, stem - ending, stem);
  return g_strconcat(head, stem <= most ? "" : "...", tail, offset, NULL);
}
