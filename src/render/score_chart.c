/* The score over the passes, as SVG. */
#include "coreinspect/base/text.h"
#include "score_parts.h"

enum { WIDTH = 900, LEFT = 64, RIGHT = 868, TOP = 84, BOTTOM = 364, KEY_TOP = 440, LINE = 22 };
enum { MOST_MARKED = 6, MARK_RADIUS = 9, CHARACTER_WIDTH = 7, LONGEST_LABEL = 110 };

#define INK "#24292f"
#define FAINT "#57606a"
#define GRID "#d8dee4"
#define CURVE "#0b62c4"
#define DROP "#c4261d"
#define NO_SCORE "#fbe9c6"

typedef struct {
  GString *out;
  const json_t *sweep;
  long long pass_count;
} Chart;

static double x_of(const Chart *chart, double limit) {
  return LEFT + (RIGHT - LEFT) * limit / (double)chart->pass_count;
}

static double y_of(double score) { return BOTTOM - (BOTTOM - TOP) * score; }

G_GNUC_PRINTF(5, 6)
static void draw_text(const Chart *chart, double x, double y, const char *attributes,
                      const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  bool is_cut = g_utf8_strlen(text, -1) > LONGEST_LABEL;
  if (is_cut) *g_utf8_offset_to_pointer(text, LONGEST_LABEL) = 0;
  g_autofree char *escaped = g_markup_escape_text(text, -1);
  g_string_append_printf(chart->out, "<text x='%.1f' y='%.1f' %s>%s%s</text>\n", x, y, attributes,
                         escaped, is_cut ? "..." : "");
}

static void draw_line(const Chart *chart, double x1, double y1, double x2, double y2,
                      const char *attributes) {
  g_string_append_printf(chart->out, "<path d='M%.1f %.1fL%.1f %.1f' %s/>\n", x1, y1, x2, y2,
                         attributes);
}

/* 1, 2 or 5 times a power of ten. */
static long long tick_spacing(long long range) {
  for (long long power = 1;; power *= 10)
    for (long long factor = 1; factor <= 5; factor += factor == 1 ? 1 : 3)
      if (range / (factor * power) <= 10) return factor * power;
}

static void draw_axes(const Chart *chart) {
  for (int quarter = 0; quarter <= 4; quarter++) {
    double y = y_of(quarter / 4.0);
    draw_line(chart, LEFT, y, RIGHT, y, quarter ? "stroke='" GRID "'" : "stroke='" FAINT "'");
    draw_text(chart, LEFT - 8, y + 4, "text-anchor='end'", "%.2f", quarter / 4.0);
  }
  for (long long limit = 0; limit <= chart->pass_count; limit += tick_spacing(chart->pass_count)) {
    double x = x_of(chart, (double)limit);
    draw_line(chart, x, BOTTOM, x, BOTTOM + 5, "stroke='" FAINT "'");
    draw_text(chart, x, BOTTOM + 20, "text-anchor='middle'", "%lld", limit);
  }
  draw_text(chart, (LEFT + RIGHT) / 2.0, BOTTOM + 42, "text-anchor='middle'", "Passes run");
  draw_text(chart, -(TOP + BOTTOM) / 2.0, 18, "text-anchor='middle' transform='rotate(-90)'",
            "Score");
}

static void draw_sources(const Chart *chart) {
  long long first = 0;
  FOR_EACH_ITEM (source, chart->sweep, "sources") {
    double start = x_of(chart, (double)first);
    first += get_integer(source, "passes");
    double end = x_of(chart, (double)first);
    const char *name = path_basename(get_string_or(source, "file", ""));
    if (start > LEFT)
      draw_line(chart, start, TOP - 34, start, BOTTOM, "stroke='" FAINT "' stroke-dasharray='3 4'");
    if ((double)text_width(name) * CHARACTER_WIDTH < end - start)
      draw_text(chart, (start + end) / 2, TOP - 24, "text-anchor='middle'", "%s", name);
  }
}

/* Returns whether there are any. */
static bool draw_gaps(const Chart *chart) {
  const json_t *steps = json_object_get(chart->sweep, "steps");
  bool has_gaps = false;
  for (size_t first = 0, end = 0; first < json_array_size(steps); first = end + 1) {
    for (end = first; end < json_array_size(steps) && !has_score(json_array_get(steps, end));)
      end++;
    if (end == first) continue;
    double x = x_of(chart, (double)first);
    g_string_append_printf(chart->out,
                           "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='" NO_SCORE "'/>\n",
                           x, TOP, MAX(MIN(x_of(chart, (double)end), RIGHT) - x, 1), BOTTOM - TOP);
    has_gaps = true;
  }
  return has_gaps;
}

static void draw_curve(const Chart *chart) {
  g_string_append(chart->out, "<path fill='none' stroke='" CURVE
                              "' stroke-width='2' stroke-linecap='square' d='");
  bool is_drawing = false;
  FOR_EACH_ITEM (step, chart->sweep, "steps") {
    if (!get_flag(step, "state_changed")) continue;
    double x = x_of(chart, (double)get_integer(step, "limit"));
    double y = y_of(get_real(step, "score"));
    if (is_drawing) g_string_append_printf(chart->out, "H%.1f", x);
    if (has_score(step) && is_drawing) g_string_append_printf(chart->out, "V%.1f", y);
    if (has_score(step) && !is_drawing) g_string_append_printf(chart->out, "M%.1f %.1f", x, y);
    is_drawing = has_score(step);
  }
  if (is_drawing) g_string_append_printf(chart->out, "H%d", RIGHT);
  g_string_append(chart->out, "'/>\n");
}

static int compare_by(const void *a, const void *b, void *key) {
  double left = get_real(*(const json_t *const *)a, key);
  double right = get_real(*(const json_t *const *)b, key);
  return (left > right) - (left < right);
}

/* The steps with the largest drops, in the order of their limits. */
static GPtrArray *largest_drops(const json_t *sweep) {
  GPtrArray *drops = g_ptr_array_new();
  FOR_EACH_ITEM (step, sweep, "steps")
    if (get_real(step, "change") < 0) g_ptr_array_add(drops, (void *)step);
  g_ptr_array_sort_with_data(drops, compare_by, "change");
  g_ptr_array_set_size(drops, (int)MIN(drops->len, MOST_MARKED));
  g_ptr_array_sort_with_data(drops, compare_by, "limit");
  return drops;
}

static void draw_mark(const Chart *chart, double x, double y, unsigned number) {
  g_string_append_printf(chart->out, "<circle cx='%.1f' cy='%.1f' r='%d' fill='" DROP "'/>\n", x, y,
                         MARK_RADIUS);
  draw_text(chart, x, y + 4, "text-anchor='middle' fill='white' font-weight='bold'", "%u", number);
}

/* Passes that lie close together have long names, so they are numbered and named underneath. */
static void draw_drops(const Chart *chart, const GPtrArray *drops) {
  double free_from = 0;
  for (guint i = 0; i < drops->len; i++) {
    const json_t *step = drops->pdata[i];
    const json_t *pass = json_object_get(step, "pass");
    double x = x_of(chart, (double)get_integer(step, "limit"));
    double y = y_of(get_real(step, "score"));
    double room_for_rest = (drops->len - 1 - i) * (2.0 * MARK_RADIUS + 2);
    double mark_x = MIN(MAX(x, free_from), RIGHT + MARK_RADIUS - room_for_rest);
    double mark_y = y + (y + 40 < BOTTOM ? 26 : -26);
    free_from = mark_x + 2 * MARK_RADIUS + 2;
    draw_line(chart, x, y, mark_x, mark_y, "stroke='" DROP "'");
    draw_mark(chart, mark_x, mark_y, i + 1);
    g_autofree char *title = pass_title(pass);
    draw_mark(chart, LEFT + MARK_RADIUS, KEY_TOP + i * LINE - 4, i + 1);
    draw_text(chart, LEFT + 28, KEY_TOP + i * LINE, "fill='" INK "'", "%.4f at %lld: %s (%s)",
              get_real(step, "change"), get_integer(step, "limit"), title,
              path_basename(get_string_or(pass, "file", "")));
  }
}

static void draw_gap_key(const Chart *chart, unsigned y) {
  g_string_append_printf(chart->out,
                         "<rect x='%d' y='%u' width='18' height='14' fill='" NO_SCORE "'/>\n", LEFT,
                         y - 11);
  g_autoptr(GString) text = g_string_new("No core to score");
  const json_t *gap = NULL;
  FOR_EACH_ITEM (step, chart->sweep, "steps")
    if (!gap && !has_score(step)) gap = step;
  g_autofree char *title = pass_title(json_object_get(gap, "pass"));
  if (get_integer(gap, "limit"))
    g_string_append_printf(text, "; the first comes at %lld: %s", get_integer(gap, "limit"), title);
  draw_text(chart, LEFT + 28, y, "fill='" INK "'", "%s", text->str);
}

void render_score_chart(GString *out, const json_t *sweep) {
  Chart chart = {out, sweep, MAX(get_integer(sweep, "pass_count"), 1)};
  g_autoptr(GPtrArray) drops = largest_drops(sweep);
  unsigned last_line = KEY_TOP + drops->len * LINE;
  g_string_append_printf(
      out,
      "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' viewBox='0 0 %d %u' "
      "font-family='sans-serif' font-size='12' fill='" FAINT
      "'>\n"
      "<rect width='100%%' height='100%%' fill='white'/>\n",
      WIDTH, last_line + 14, WIDTH, last_line + 14);
  draw_text(&chart, LEFT, 28, "font-size='16' font-weight='bold' fill='" INK "'",
            "%s: debuggability after each pass", get_string_or(sweep, "name", ""));
  if (draw_gaps(&chart)) draw_gap_key(&chart, last_line);
  draw_axes(&chart);
  draw_sources(&chart);
  draw_curve(&chart);
  draw_drops(&chart, drops);
  g_string_append(out, "</svg>\n");
}
