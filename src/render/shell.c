/* The pieces of a report that the shell shows by themselves. */
#include "coreinspect/base/text.h"
#include "layout.h"

void render_report_summary(GString *out, const json_t *report, const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  render_summary(&page, report);
  page_note(&page, "Type `help` for the commands.");
}

static const json_t *own_frame_of(const json_t *thread) {
  FOR_EACH_ITEM (frame, thread, "frames")
    if (get_integer(frame, "index") >= get_integer(thread, "own_frame")) return frame;
  return json_array_get(json_object_get(thread, "woven"), 0);
}

void render_thread_list(GString *out, const json_t *report, long long selected,
                        const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  g_autoptr(GPtrArray) leaders = g_ptr_array_new();
  FOR_EACH_ITEM (thread, report, "threads") {
    if (get_integer(thread, "group") >= leaders->len) g_ptr_array_add(leaders, (void *)thread);
    const json_t *leader = leaders->pdata[MIN(get_integer(thread, "group"), leaders->len - 1)];
    const json_t *frame = own_frame_of(leader);
    g_autofree char *place = source_place(frame);
    long long tid = get_integer(thread, "tid");
    page_writef(&page, STYLE_STRONG, "%c %-8lld", tid == selected ? '*' : ' ', tid);
    page_writef(&page, STYLE_NAME, "%s  ", get_string_or(frame, "function", "??"));
    page_line(&page, STYLE_PLACE, *place ? place : get_string_or(frame, "module", ""));
  }
}

void render_one_thread(GString *out, const json_t *thread, const RenderOptions *options) {
  render_frames(&(Page){.out = out, .options = options}, thread, NULL);
}

void render_one_frame(GString *out, const json_t *frame, FrameParts parts,
                      const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  if (parts == FRAME_REGISTERS) {
    render_registers(&page, frame);
  } else if (parts == FRAME_VARIABLES) {
    render_variables(&page, 0, frame, "arguments");
    render_variables(&page, 0, frame, "locals");
    if (!json_object_get(frame, "locals")) g_string_append(out, "This frame has no debug info.\n");
  } else {
    json_t *call = json_copy((json_t *)frame);
    json_object_del(call, "locals");
    json_t *thread = json_pack("{s[o] ss}", "frames", call, "end", "outermost");
    render_frames(&page, thread, NULL);
    json_decref(thread);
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
