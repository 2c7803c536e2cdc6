/* What profiles and native readers have rebuilt. */
#include "coreinspect/base/absence.h"
#include "coreinspect/base/text.h"
#include "layout.h"

static void render_row(Page *page, size_t indent, const json_t *row) {
  if (json_object_get(row, "frame"))
    page_writef(page, STYLE_PLAIN, "  #%lld", get_integer(row, "frame"));
  page_move_to(page, indent);
  page_write_wrapped(page, STYLE_PLAIN, indent + 4, get_string_or(row, "text", ""));
  g_autofree char *place = source_place(row);
  if (*place) {
    if (page->column + 2 + text_width(place) > page_width(page)) page_end_line(page);
    page_move_to(page, page_width(page) - MIN(text_width(place), page_width(page)));
    page_write(page, STYLE_PLACE, place);
  }
  page_end_line(page);
  render_source(page, indent + 2, json_object_get(row, "source"));
  FOR_EACH_ITEM (detail, row, "details") {
    page_paragraph(page, STYLE_PLAIN, indent + 2, indent + 6, string_or_empty(detail));
  }
}

void render_rows(Page *page, const json_t *section) {
  size_t indent = 4;
  FOR_EACH_ITEM (row, section, "rows")
    if (json_object_get(row, "frame"))
      indent = MAX(indent, (size_t)snprintf(NULL, 0, "  #%lld  ", get_integer(row, "frame")));
  size_t count = count_items(section, "rows");
  long long limit = get_integer(section, "rows_displayed");
  size_t displayed = limit > 0 ? MIN(count, (size_t)limit) : count;
  FOR_EACH_ITEM (row, section, "rows")
    if (row_index < displayed) render_row(page, indent, row);
  if (displayed < count) {
    page_move_to(page, indent);
    page_linef(page, STYLE_FAINT, "... %zu more; --no-fold lists them", count - displayed);
  }
  if (!get_string(section, "absent")) return;
  g_autofree char *reason = absence_text(get_string(section, "absent"));
  page_move_to(page, indent);
  page_linef(page, STYLE_WARNING, "%s%s", count_items(section, "rows") ? "... " : "", reason);
}

char *section_title(const json_t *section) {
  const char *tier = has_value(section, "tier", "symbols")    ? ", from symbols"
                     : has_value(section, "tier", "stripped") ? ", recognised in a stripped binary"
                                                              : "";
  return g_strdup_printf("%s (%s%s)", get_string_or(section, "title", ""),
                         get_string_or(section, "profile", ""), tier);
}

static bool says_the_same(const json_t *a, const json_t *b) {
  static const char *const keys[] = {"profile", "name", "rows", "absent"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    const json_t *left = json_object_get(a, keys[i]);
    const json_t *right = json_object_get(b, keys[i]);
    if (left != right && !json_equal(left, right)) return false;
  }
  return true;
}

bool section_is_under_thread(const json_t *section) {
  return !has_value(section, "place", "summary") && !has_value(section, "place", "woven");
}

void render_thread_sections(Page *page, GPtrArray *sections, guint thread_count) {
  /* Comparing each with each would be quadratic in a pool whose threads all differ. */
  enum { MOST_COMPARED = 16 };
  for (guint i = 0, compared = 0; i < sections->len; i++) {
    const json_t *section = sections->pdata[i];
    if (!section) continue;
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    for (guint j = i; j < (compared < MOST_COMPARED ? sections->len : i + 1); j++)
      if (sections->pdata[j] && (j == i || says_the_same(section, sections->pdata[j])))
        g_ptr_array_add(alike, g_steal_pointer(&sections->pdata[j]));
    compared++;
    g_autofree char *title = section_title(section);
    g_autoptr(GString) text = g_string_new(title);
    if (alike->len < thread_count)
      append_tids(g_string_append(text, alike->len > 1 ? ", threads " : ", thread "), alike);
    page_end_line(page);
    page_move_to(page, 2);
    page_write_wrapped(page, STYLE_STRONG, 4, text->str);
    /* The reason why there are no rows needs no line of its own. */
    if (!count_items(section, "rows") && get_string(section, "absent"))
      page_write(page, STYLE_PLAIN, ": ");
    else
      page_end_line(page);
    render_rows(page, section);
  }
}

/* What a runtime calls its threads: those that are listed, or those named in a thread's heading. */
static const char *thread_noun(const json_t *report, const char *profile) {
  FOR_EACH_ITEM (thread, report, "threads")
    if (get_string(thread, "kind")) return get_string(thread, "kind");
  FOR_EACH_ITEM (section, report, "sections")
    if (has_value(section, "place", "heading") && has_value(section, "profile", profile))
      return get_string(section, "name");
  return NULL;
}

/* True for the list of a runtime's threads, such as "goroutines", if they are among the threads. */
static bool repeats_threads(const json_t *report, const json_t *section) {
  const char *noun = thread_noun(report, get_string_or(section, "profile", ""));
  g_autofree char *name = noun ? g_strconcat(noun, "s", NULL) : NULL;
  return name && has_value(section, "name", name) && !get_string(section, "absent");
}

void render_process_sections(Page *page, const json_t *report) {
  FOR_EACH_ITEM (section, report, "sections") {
    if (get_integer(section, "tid") || has_value(section, "place", "summary") ||
        (page->is_folded && repeats_threads(report, section)))
      continue;
    if (page->is_folded && !count_items(section, "rows") && has_value(section, "absent", "empty"))
      continue;
    g_autofree char *title = section_title(section);
    page_heading(page, title, BLOCK_COLLAPSED);
    render_rows(page, section);
  }
}

static void render_summary_line(Page *page, const json_t *section, const char *line) {
  g_autoptr(GString) text = g_string_new(line);
  if (get_integer(section, "tid"))
    g_string_append_printf(text, " (thread %lld)", get_integer(section, "tid"));
  page_field(page, get_string_or(section, "title", ""), STYLE_PLAIN, text->str);
}

void render_summary_sections(Page *page, const json_t *report) {
  FOR_EACH_ITEM (section, report, "sections") {
    if (!has_value(section, "place", "summary")) continue;
    FOR_EACH_ITEM (row, section, "rows")
      render_summary_line(page, section, get_string(row, "text"));
    /* A row that gives a runtime's state has said in words why that is not read. */
    const json_t *first = json_array_get(json_object_get(section, "rows"), 0);
    if (!get_string(section, "absent") || get_string(json_object_get(first, "fields"), "state"))
      continue;
    g_autofree char *reason = absence_text(get_string(section, "absent"));
    render_summary_line(page, section, reason);
  }
}
