#include "coreinspect/base/text.h"
#include "score_parts.h"

enum { MAX_FRAMES_LISTED = 12, DETAIL_INDENT = 10, WIDEST_NAME = 32 };

static char *frame_title(const json_t *frame) {
  g_autofree char *place = source_place(frame);
  return g_strdup_printf("%s (%s)", get_string_or(frame, "function", "??"),
                         *place ? place : get_string_or(frame, "module", "no module"));
}

static void render_detail(Page *page, Style style, const char *text) {
  page_paragraph(page, style, DETAIL_INDENT, DETAIL_INDENT, text);
}

static void render_row(Page *page, size_t name_end, const char *name, const json_t *tally) {
  page_writef(page, STYLE_PLAIN, "  %s", name);
  page_move_to(page, name_end);
  page_writef(page, STYLE_PLAIN, "  %.4f  %6lld  %5lld  %9lld  %9lld  %8lld",
              get_real(tally, "score"), get_integer(tally, "frames"), get_integer(tally, "named"),
              get_integer(tally, "with_line"), get_integer(tally, "variables"),
              get_integer(tally, "readable"));
  if (get_integer(tally, "partly_readable"))
    page_writef(page, STYLE_PLAIN, ", %lld in part", get_integer(tally, "partly_readable"));
  page_end_line(page);
}

static void render_tallies(Page *page, const json_t *score) {
  size_t width = strlen("Module");
  FOR_EACH_ITEM (module, score, "modules")
    width = MAX(width, text_width(get_string_or(module, "name", "(none)")));
  size_t name_end = 2 + MIN(width, WIDEST_NAME);
  page_write(page, STYLE_STRONG, "  Module");
  page_move_to(page, name_end);
  page_line(page, STYLE_STRONG, "   Score  Frames  Named  With line  Variables  Readable");
  FOR_EACH_ITEM (module, score, "modules")
    render_row(page, name_end, get_string_or(module, "name", "(none)"), module);
  const json_t *total = json_object_get(score, "total");
  if (get_integer(total, "frames") !=
      get_integer(json_array_get(json_object_get(score, "modules"), 0), "frames"))
    render_row(page, name_end, "all", total);
}

static void render_losses(Page *page, const json_t *score) {
  if (count_items(score, "losses")) page_heading(page, "What would raise it", BLOCK_OPEN);
  FOR_EACH_ITEM (loss, score, "losses") {
    g_autofree char *reason = code_in_words(loss, "reason");
    long long count = get_integer(loss, "count");
    page_writef(page, STYLE_PLAIN, " +%.4f  %s, %lld %s%s: ", get_real(loss, "cost"),
                get_string_or(loss, "module", "outside all modules"), count,
                get_string_or(loss, "unit", ""), plural(count));
    page_line(page, STYLE_WARNING, reason);
    if (get_string(loss, "advice")) render_detail(page, STYLE_FAINT, get_string(loss, "advice"));
  }
}

static void render_scored_frame(Page *page, const json_t *frame, bool all) {
  g_autofree char *title = frame_title(frame);
  page_writef(page, STYLE_PLAIN, "  %.4f  ", get_real(frame, "score"));
  page_line(page, STYLE_NAME, title);
  g_autoptr(GString) text = g_string_new(NULL);
  FOR_EACH_ITEM (variable, frame, "variables") {
    g_autofree char *reason = code_in_words(variable, "absent");
    if (!*reason && !all) continue;
    g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                           get_string_or(variable, "name", ""));
    if (*reason)
      g_string_append_printf(text, " <%s%s>", get_real(variable, "readable") > 0 ? "partly " : "",
                             reason);
  }
  if (text->len) render_detail(page, STYLE_PLAIN, text->str);
}

void render_scored_frames(Page *page, const json_t *score, bool all) {
  size_t count = 0;
  FOR_EACH_ITEM (frame, score, "frames") {
    if (!all && (get_real(frame, "score") == 1 || !count_items(frame, "variables"))) continue;
    if (!count++) page_heading(page, all ? "Frames" : "Variables that cannot be read", BLOCK_OPEN);
    if (all || count <= MAX_FRAMES_LISTED) render_scored_frame(page, frame, all);
  }
  if (all || count <= MAX_FRAMES_LISTED) return;
  g_autofree char *rest =
      g_strdup_printf("%zu more frame%s; --format json lists them", count - MAX_FRAMES_LISTED,
                      plural(count - MAX_FRAMES_LISTED));
  render_detail(page, STYLE_FAINT, rest);
}

char *check_title(const json_t *check) {
  const char *command = get_string_or(check, "command", "");
  if (!get_string(check, "expression")) return g_strdup(command);
  if (has_value(check, "result", "skipped"))
    return g_strdup_printf("%s %s", command, get_string(check, "expression"));
  return g_strdup_printf("%s %s %s %s", command, get_string(check, "expression"),
                         strcmp(command, "DexExpectWatchType") == 0 ? "is" : "=",
                         get_string_or(check, "expected", ""));
}

static void render_check(Page *page, const json_t *check) {
  g_autofree char *place = source_place(check);
  g_autofree char *title = check_title(check);
  g_autofree char *result = code_in_words(check, "result");
  if (has_value(check, "result", "skipped"))
    page_write(page, STYLE_FAINT, "  skipped");
  else
    page_writef(page, get_integer(check, "penalty") ? STYLE_WARNING : STYLE_PLAIN, "  %lld of %lld",
                get_integer(check, "penalty"), get_integer(check, "maximum"));
  page_move_to(page, DETAIL_INDENT);
  page_write(page, STYLE_PLACE, place);
  page_linef(page, STYLE_PLAIN, "  %s", title);
  if (has_value(check, "result", "met")) return;
  const char *detail = get_string_or(check, "detail", result);
  g_autoptr(GString) text = g_string_new(NULL);
  if (!has_value(check, "result", "skipped") && strcmp(detail, result) != 0)
    g_string_printf(text, "%s: ", result);
  g_string_append(text, detail);
  if (get_string(check, "value"))
    g_string_append_printf(text, "; it is %s", get_string(check, "value"));
  render_detail(page, STYLE_FAINT, text->str);
}

void render_checks(Page *page, const json_t *score) {
  if (!count_items(score, "checks")) return;
  g_autofree char *stop = frame_title(json_object_get(score, "stop"));
  g_autofree char *heading =
      g_strdup_printf("Penalties at frame %lld, %s: %lld of %lld",
                      get_integer(json_object_get(score, "stop"), "index"), stop,
                      get_integer(score, "penalty"), get_integer(score, "maximum"));
  page_heading(page, heading, BLOCK_OPEN);
  FOR_EACH_ITEM (check, score, "checks") render_check(page, check);
}

static void lay_out_score(Page *page, const json_t *score) {
  page_begin(page);
  page_linef(page, STYLE_STRONG, "%s scores %.4f", get_string_or(score, "executable", "?"),
             get_real(score, "score"));
  if (count_items(score, "modules")) {
    page_end_line(page);
    render_tallies(page, score);
  }
  render_losses(page, score);
  render_scored_frames(page, score, false);
  render_checks(page, score);
  if (count_items(score, "warnings")) page_end_line(page);
  render_warnings(page, score);
  render_hidden(page, score);
}

void render_score(GString *out, const json_t *score, const RenderOptions *options) {
  render_with(out, score, options, lay_out_score);
}
