/* The pieces of a report that the shell shows by themselves. */
#include "coreinspect/base/text.h"
#include "layout.h"

void render_report_summary(GString *out, const json_t *report, const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  render_summary(&page, report);
  page_note(&page, "Type `help` for the commands.");
}

void render_one_thread(GString *out, const json_t *thread, const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  render_frames(&page, thread, NULL);
  long long more = get_integer(thread, "more_frames");
  g_autofree char *count = text_count(more);
  if (more) page_linef(&page, STYLE_FAINT, "  ... and %s more frame%s", count, plural(more));
}

void render_one_frame(GString *out, const json_t *frame, const RenderOptions *options) {
  json_t *thread = json_pack("{s[O] ss}", "frames", frame, "end", "outermost");
  render_one_thread(out, thread, options);
  json_decref(thread);
}

void render_listing(GString *out, const json_t *source, const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  FOR_EACH_ITEM (line, source, "lines") {
    bool is_marked = get_integer(line, "number") == get_integer(source, "line");
    const char *text = get_string_or(line, "text", "");
    page_writef(&page, STYLE_FAINT, "%s%5lld |%s", is_marked ? "=>" : "  ",
                get_integer(line, "number"), *text ? " " : "");
    page_line(&page, is_marked ? STYLE_STRONG : STYLE_PLAIN, text);
  }
}

void render_one_section(GString *out, const json_t *section, const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  if (get_string(section, "title")) {
    g_autofree char *title = section_title(section);
    page_line(&page, STYLE_STRONG, title);
  }
  render_rows(&page, section);
}

void render_holders(GString *out, const json_t *result, const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  FOR_EACH_ITEM (holder, result, "holders") {
    const json_t *block = json_object_get(holder, "block");
    if (block) {
      g_autofree char *text = heap_block_text(block);
      page_write(&page, STYLE_STRONG, "heap  ");
      page_linef(&page, STYLE_PLAIN, "%s  at +%lld", text, get_integer(block, "offset"));
      continue;
    }
    if (get_integer(holder, "tid"))
      page_writef(&page, STYLE_STRONG, "thread %lld  ", get_integer(holder, "tid"));
    if (get_string(holder, "section")) {
      page_writef(&page, STYLE_NAME, "%s: ", get_string(holder, "section"));
    } else {
      page_writef(&page, STYLE_PLAIN, "#%lld  ", get_integer(holder, "frame"));
      page_writef(&page, STYLE_NAME, "%s: ", get_string_or(holder, "function", "??"));
    }
    page_line(&page, STYLE_PLAIN,
              get_string_or(holder, "variable", get_string_or(holder, "text", "")));
  }
  if (!count_items(result, "holders")) g_string_append(out, "No frame or row holds it.\n");
  if (!get_flag(result, "complete")) g_string_append(out, "... the search stopped at its limit\n");
}
