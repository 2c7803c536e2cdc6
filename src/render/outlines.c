/* Idle threads in two lines: who waits for what, and as many of their calls as fit. */
#include "coreinspect/base/each.h"
#include "coreinspect/base/text.h"
#include "layout.h"

enum { INDENT = 6, MOST_CALLS = 12 };

typedef enum { CALL_LEFT_OUT, CALL_NAMED, CALL_PLACED } Detail;

/* The threads that have one outline and wait for the same. */
typedef struct {
  const json_t *outline;
  GPtrArray *threads, *sections;
  /* Among its frames: the user's innermost; the one that tells it from the other entries; and the
   * outermost that is as much its own, which says what the thread is for. */
  size_t first, telling, last;
} Entry;

static void entry_destroy(void *entry) {
  g_ptr_array_unref(((Entry *)entry)->threads);
  g_ptr_array_unref(((Entry *)entry)->sections);
  g_free(entry);
}

const json_t *outline_of(const json_t *report, const json_t *thread) {
  return get_flag(report, "folded") && json_object_get(thread, "outline")
             ? json_array_get(json_object_get(report, "outlines"), get_integer(thread, "outline"))
             : NULL;
}

/* Objects that differ only in their address or subscript count as the same. */
static void append_without_numbers(GString *key, const char *text) {
  for (const char *at = text; *at;) {
    bool is_number = g_ascii_isdigit(*at) && at > text && strchr(" [+", at[-1]);
    if (!is_number) g_string_append_c(key, *at);
    at += is_number ? strspn(at, G_CSET_DIGITS "xabcdef") : 1;
  }
}

static GPtrArray *list_entries(const json_t *report, bool of_runtime) {
  GPtrArray *entries = g_ptr_array_new_with_free_func(entry_destroy);
  g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);
  g_autoptr(GString) key = g_string_new(NULL);
  FOR_EACH_ITEM (thread, report, "threads") {
    const json_t *outline = outline_of(report, thread);
    if (!outline || !get_string(thread, "kind") == of_runtime) continue;
    const json_t *creator = json_object_get(thread, "started_by");
    g_string_printf(key, "%lld %s %lld ", get_integer(thread, "outline"),
                    get_string_or(creator, "function", ""), get_integer(creator, "line"));
    append_without_numbers(key, get_string_or(json_object_get(thread, "wait"), "text",
                                              get_string_or(thread, "state", "")));
    Entry *entry = g_hash_table_lookup(by_key, key->str);
    if (!entry) {
      entry = g_memdup2(&(Entry){outline, g_ptr_array_new(), .sections = g_ptr_array_new()},
                        sizeof *entry);
      g_ptr_array_add(entries, entry);
      g_hash_table_insert(by_key, g_strdup(key->str), entry);
    }
    g_ptr_array_add(entry->threads, (void *)thread);
    if (!of_runtime)
      g_hash_table_insert(by_tid, GINT_TO_POINTER(get_integer(thread, "tid")), entry);
  }
  FOR_EACH_ITEM (section, report, "sections") {
    Entry *entry = g_hash_table_lookup(by_tid, GINT_TO_POINTER(get_integer(section, "tid")));
    if (entry && section_is_under_thread(section))
      g_ptr_array_add(entry->sections, (void *)section);
  }
  return entries;
}

static const json_t *frame_at(const Entry *entry, size_t index) {
  return json_array_get(json_object_get(entry->outline, "frames"), index);
}

/* The innermost frame at which it has parted from every other entry. */
static size_t find_parting(const GPtrArray *entries, const Entry *entry) {
  /* Each is compared with each. */
  enum { MOST_COMPARED = 256 };
  size_t parting = entry->first;
  for (guint i = 0; i < MIN(entries->len, MOST_COMPARED); i++) {
    const Entry *other = entries->pdata[i];
    size_t common = 0;
    while (other->outline != entry->outline &&
           json_equal(frame_at(entry, common), frame_at(other, common)))
      common++;
    if (frame_at(entry, common)) parting = MAX(parting, common);
  }
  return parting;
}

/* In how many outlines each function is. */
static GHashTable *count_functions(const json_t *report) {
  GHashTable *counts = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH_ITEM (outline, report, "outlines") {
    FOR_EACH_ITEM (frame, outline, "frames") {
      char *function = (char *)get_string_or(frame, "function", "");
      guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, function));
      g_hash_table_insert(counts, function, GUINT_TO_POINTER(count + 1));
    }
  }
  return counts;
}

/* Threads share the functions that start them and those that wait. The rarest say what they do. */
static void find_telling_frames(const json_t *report, const GPtrArray *entries) {
  g_autoptr(GHashTable) counts = count_functions(report);
  FOR_EACH_POINTER (Entry, entry, entries) {
    guint fewest = G_MAXUINT;
    while (frame_at(entry, entry->first + 1) && !get_flag(frame_at(entry, entry->first), "own"))
      entry->last = ++entry->first;
    FOR_EACH_ITEM (frame, entry->outline, "frames") {
      const char *function = get_string(frame, "function");
      if (!function || !get_flag(frame, "own")) continue;
      guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, function));
      if (count < fewest) entry->telling = frame_index;
      if (count <= fewest) entry->last = frame_index;
      fewest = MIN(fewest, count);
    }
    if (fewest > 1) entry->telling = find_parting(entries, entry);
  }
}

static void append_call(GString *text, const json_t *frame, Detail detail) {
  const char *function = get_string(frame, "function");
  g_autofree char *name = !function                       ? module_offset(frame)
                          : get_string(frame, "language") ? g_strdup(function)
                                                          : name_in_brief(function);
  g_autofree char *place = source_place(frame);
  g_string_append(text, name);
  if (detail == CALL_PLACED && *place) g_string_append_printf(text, " (%s)", place);
}

static char *calls_text(const Entry *entry, const Detail *details) {
  GString *text = g_string_new(NULL);
  bool has_gap = false;
  FOR_EACH_ITEM (frame, entry->outline, "frames") {
    if (details[frame_index]) {
      if (text->len) g_string_append(text, has_gap ? " < ... < " : " < ");
      append_call(text, frame, details[frame_index]);
    }
    has_gap = !details[frame_index];
  }
  return g_string_free(text, FALSE);
}

static bool add_if_it_fits(const Entry *entry, Detail *details, size_t index, Detail detail,
                           size_t room) {
  Detail before = details[index];
  if (before >= detail || !get_string(frame_at(entry, index), "function")) return true;
  details[index] = detail;
  g_autofree char *text = calls_text(entry, details);
  if (text_width(text) > room) details[index] = before;
  return details[index] == detail;
}

/* The call that tells the entry apart is always given, and the others in the order of their use. */
static char *choose_calls(const Entry *entry, size_t room) {
  size_t count = count_items(entry->outline, "frames");
  if (!count) return g_strdup("in the runtime's scheduler");
  g_autofree Detail *details = g_new0(Detail, count);
  details[entry->telling] = CALL_PLACED;
  if (entry->first) add_if_it_fits(entry, details, entry->first - 1, CALL_NAMED, room);
  add_if_it_fits(entry, details, entry->last, CALL_NAMED, room);
  add_if_it_fits(entry, details, entry->first, CALL_NAMED, room);
  add_if_it_fits(entry, details, entry->first, CALL_PLACED, room);
  for (size_t i = entry->first; i < MIN(entry->last, entry->first + MOST_CALLS); i++)
    if (get_flag(frame_at(entry, i), "own") && !add_if_it_fits(entry, details, i, CALL_NAMED, room))
      break;
  add_if_it_fits(entry, details, entry->last, CALL_PLACED, room);
  return calls_text(entry, details);
}

static void render_entry(Page *page, const Entry *entry) {
  const json_t *first = entry->threads->pdata[0];
  g_autoptr(GString) heading = heading_text(entry->threads, "", page_width(page) - 2);
  g_autoptr(GPtrArray) sections = g_ptr_array_new();
  FOR_EACH_POINTER (json_t, section, entry->sections)
    if (!has_value(section, "place", "heading"))
      g_ptr_array_add(sections, section);
    else if (entry->threads->len == 1)
      append_tag(heading, section);
  page_paragraph(page, STYLE_PLAIN, 2, INDENT + 2, heading->str);
  g_autoptr(GString) remarks = g_string_new(NULL);
  if (entry->threads->len > 1 && get_flag(entry->outline, "depth_varies"))
    g_string_append(remarks, " [depth varies]");
  if (!has_value(first, "end", "outermost")) g_string_append(remarks, " [callers unknown]");
  g_autofree char *calls = choose_calls(entry, page_width(page) - INDENT - remarks->len);
  page_move_to(page, INDENT);
  page_write_wrapped(page, STYLE_NAME, INDENT + 2, calls);
  page_write_wrapped(page, STYLE_FAINT, INDENT + 2, remarks->str);
  page_end_line(page);
  render_thread_sections(page, sections, entry->threads->len);
}

static void render_entries(Page *page, const json_t *report, bool of_runtime) {
  g_autoptr(GPtrArray) entries = list_entries(report, of_runtime);
  if (!entries->len) return;
  find_telling_frames(report, entries);
  long long total = 0;
  FOR_EACH_POINTER (const Entry, entry, entries) total += count_threads(entry->threads);
  const json_t *first = ((const Entry *)entries->pdata[0])->threads->pdata[0];
  g_autofree char *count = text_count(total);
  g_autofree char *heading = g_strdup_printf(
      "%s waiting %s%s in brief (%s--no-fold shows all frames)", count,
      get_string_or(first, "kind", "thread"), plural(total), of_runtime ? "" : "--thread TID or ");
  page_heading(page, heading, BLOCK_COLLAPSED);
  FOR_EACH_POINTER (const Entry, entry, entries) render_entry(page, entry);
}

void render_outlines(Page *page, const json_t *report) {
  render_entries(page, report, false);
  render_entries(page, report, true);
}
