#include "coreinspect/privacy/kinds.h"
#include "layout.h"

static int append_bytes(const char *bytes, size_t size, void *out) {
  g_string_append_len(out, bytes, (gssize)size);
  return 0;
}

static void render_json(GString *out, const json_t *tree) {
  json_dump_callback(tree, append_bytes, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
  g_string_append_c(out, '\n');
}

void render_hidden(Page *page, const json_t *report) {
  g_autoptr(GString) text = g_string_new(NULL);
  FOR_EACH_ITEM (name, report, "hidden")
    for (const PrivateKind *kind = private_kinds; kind->name; kind++)
      if (g_strcmp0(json_string_value(name), kind->name) == 0)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "Hidden: ", kind->description);
  if (text->len) page_note(page, g_string_append(text, ". Use `--show all`.")->str);
}

static void lay_out_report(Page *page, const json_t *report) {
  render_summary(page, report);
  render_threads(page, report);
  render_outlines(page, report);
  render_process_sections(page, report);
  if (count_items(report, "threads"))
    page_heading(page, "Modules on these stacks", BLOCK_ESSENTIAL);
  render_module_table(page, report, true);
  render_hidden(page, report);
}

static void lay_out_modules(Page *page, const json_t *report) {
  page_begin(page);
  render_module_table(page, report, false);
  if (count_items(report, "warnings")) page_end_line(page);
  render_warnings(page, report);
}

void render_with(GString *out, const json_t *tree, const RenderOptions *options, Layout lay_out) {
  if (options->format == FORMAT_JSON) {
    render_json(out, tree);
    return;
  }
  Page page = {.out = out, .options = options, .source_style = get_string(tree, "source_style")};
  lay_out(&page, tree);
  page_finish(&page);
}

void render_report(GString *out, const json_t *report, const RenderOptions *options) {
  render_with(out, report, options, lay_out_report);
}

void render_modules(GString *out, const json_t *report, const RenderOptions *options) {
  render_with(out, report, options, lay_out_modules);
}

void render_values(GString *out, const json_t *report, const RenderOptions *options) {
  render_with(out, report, options, render_value_lines);
}

void render_batch(GString *out, const json_t *result, const RenderOptions *options) {
  render_with(out, result, options, render_groups);
}
