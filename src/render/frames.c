/* A thread's frames, in three columns: the call, its place in the source, its place in a module. */
#include "coreinspect/base/each.h"
#include "coreinspect/base/text.h"
#include "layout.h"

enum { GAP = 2, WIDEST_SOURCE = 32, WIDEST_MODULE = 28, WIDEST_PLACES = 52 };

static bool is_frame(const json_t *item) {
  return json_object_get(item, "index") || get_string(item, "language");
}

static bool is_past(const json_t *fold, long long index) {
  long long first = get_integer(fold, "first");
  return first <= index && (uint64_t)index - first >= (uint64_t)get_integer(fold, "count");
}

/* The frames and folds to display, in order. */
static GPtrArray *displayed_items(const json_t *thread) {
  GPtrArray *items = g_ptr_array_new();
  FOR_EACH_ITEM (frame, thread, "woven") g_ptr_array_add(items, (void *)frame);
  if (items->len) return items;
  const json_t *folds = json_object_get(thread, "folds");
  size_t next = 0;
  json_t *fold = NULL;
  FOR_EACH_ITEM (frame, thread, "frames") {
    long long index = get_integer(frame, "index");
    for (; (fold = json_array_get(folds, next)) && is_past(fold, index); next++)
      g_ptr_array_add(items, fold);
    if (!fold || get_integer(fold, "first") > index) g_ptr_array_add(items, (void *)frame);
  }
  while ((fold = json_array_get(folds, next++))) g_ptr_array_add(items, fold);
  return items;
}

static char *function_text(const json_t *frame, const json_t *callee, size_t room) {
  if (get_flag(frame, "signal_handler_called")) return g_strdup("<signal handler called>");
  const char *name = get_string_or(frame, "function", "??");
  return get_string(frame, "language") ? g_strdup(name)
                                       : name_to_fit(name, get_string(callee, "function"), room);
}

static const char *remark_on(const json_t *frame) {
  static const char *const remarks[][2] = {{"frame-pointer", " [by frame pointer]"},
                                           {"link", " [by return address]"},
                                           {"tail-call", " [tail call]"},
                                           {"scan", " [scanned, may be stale]"}};
  for (size_t i = 0; i < G_N_ELEMENTS(remarks) &&
                     (!get_flag(frame, "inlined") || has_value(frame, "found_by", "scan"));
       i++)
    if (has_value(frame, "found_by", remarks[i][0])) return remarks[i][1];
  return "";
}

/* A long place starts further left. That of a runtime's frame first takes the module's column,
 * which only repeats the frame's label. */
static size_t source_start(const Page *page, Columns columns, const json_t *frame,
                           const char *source) {
  if (!*source) return columns.module;
  size_t end = runtime_of(frame) ? page_width(page) : columns.module - GAP;
  return MIN(columns.source, end - MIN(text_width(source), end));
}

static void render_places(Page *page, Columns columns, const json_t *frame, const char *source) {
  g_autofree char *module = module_text(frame, page_width(page) - columns.module);
  page_move_to(page, source_start(page, columns, frame, source));
  page_write(page, STYLE_PLACE, source);
  bool has_room = !*source || page->column + GAP <= columns.module;
  if (has_room || !runtime_of(frame)) {
    if (!has_room) page_end_line(page);
    page_move_to(page, columns.module);
    page_write(page, STYLE_FAINT, module);
  }
  page_end_line(page);
}

/* A pointer to a function, "0x1130 <name>", may have a name of several lines. */
static char *argument_value(const json_t *argument) {
  enum { WIDEST_NAME = 72 };
  g_autofree char *value = variable_text(argument);
  const char *open = value + strspn(value, G_CSET_DIGITS "xabcdef");
  if (!g_str_has_prefix(value, "0x") || !g_str_has_prefix(open, " <") ||
      !g_str_has_suffix(open, ">") || !strstr(open, "::"))
    return g_steal_pointer(&value);
  g_autofree char *name = g_strndup(open + strlen(" <"), strlen(open) - strlen(" <>"));
  g_autofree char *fitted = name_to_fit(name, NULL, WIDEST_NAME);
  return g_strdup_printf("%.*s <%s>", (int)(open - value), value, fitted);
}

/* "name=value" for each argument. So many are optimized out that this reads as "?". */
static GPtrArray *argument_texts(const json_t *frame) {
  GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
  FOR_EACH_ITEM (argument, frame, "arguments") {
    g_autofree char *value =
        has_value(argument, "absent", "optimized-out") || has_value(argument, "absent", "not-saved")
            ? g_strdup("?")
            : argument_value(argument);
    g_ptr_array_add(texts, g_strconcat(get_string_or(argument, "name", ""), "=", value, NULL));
  }
  return texts;
}

static bool are_all_unknown(const GPtrArray *texts) {
  FOR_EACH_POINTER (const char, text, texts)
    if (!g_str_has_suffix(text, "=?")) return false;
  return true;
}

static char *argument_list(const GPtrArray *texts) {
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < texts->len; i++)
    g_string_append(g_string_append(list, i ? ", " : ""), texts->pdata[i]);
  return g_string_free(list, FALSE);
}

typedef struct {
  size_t number, call, source, module;
} Widths;

static size_t call_width(const json_t *frame) {
  g_autoptr(GPtrArray) arguments = argument_texts(frame);
  g_autofree char *list = argument_list(arguments);
  return text_width(get_string_or(frame, "function", "")) + strlen("()") + text_width(list) +
         strlen(remark_on(frame));
}

/* `spare` is what a terminal has beyond the usual width. */
static void widen_for(Widths *widths, const json_t *frame, size_t spare) {
  size_t widest_module = WIDEST_MODULE + spare / 3;
  g_autofree char *source = source_place(frame);
  g_autofree char *module = module_text(frame, widest_module);
  Widths own = {MAX((size_t)snprintf(NULL, 0, "#%lld", get_integer(frame, "index")),
                    strlen(get_string_or(frame, "label", ""))),
                spare ? call_width(frame) : 0, text_width(source), text_width(module)};
  *widths = (Widths){MAX(widths->number, own.number), MAX(widths->call, own.call),
                     MAX(widths->source, MIN(own.source, WIDEST_SOURCE)),
                     MAX(widths->module, MIN(own.module, widest_module))};
}

Columns measure_frames(const Page *page, const GPtrArray *threads) {
  size_t spare = page_width(page) - PAGE_WIDTH;
  Widths widths = {0};
  FOR_EACH_POINTER (const json_t, thread, threads) {
    g_autoptr(GPtrArray) items = displayed_items(thread);
    FOR_EACH_POINTER (const json_t, item, items)
      if (is_frame(item)) widen_for(&widths, item, spare);
  }
  size_t call = MIN(2 + widths.number + GAP, WIDEST_SOURCE);
  size_t places = MIN(widths.source + GAP + widths.module, WIDEST_PLACES + spare / 3);
  /* On a wide terminal the places move right only as far as the calls need. */
  size_t end = CLAMP(call + widths.call + GAP + places, PAGE_WIDTH, page_width(page));
  return (Columns){call, end - places, end - widths.module};
}

static void render_arguments_below(Page *page, Columns columns, const GPtrArray *texts) {
  for (guint i = 0; i < texts->len; i++) {
    if (i) page_write(page, STYLE_PLAIN, ",");
    if (i && page->column + 2 + text_width(texts->pdata[i]) >= page_width(page))
      page_end_line(page);
    page_move_to(page, MAX(columns.call + 2 * GAP, page->column + 1));
    page_write_wrapped(page, STYLE_PLAIN, columns.call + 3 * GAP, texts->pdata[i]);
  }
  page_end_line(page);
}

static void render_variables(Page *page, size_t indent, const json_t *frame, const char *key) {
  FOR_EACH_ITEM (variable, frame, key) {
    g_autofree char *value = variable_text(variable);
    page_move_to(page, indent);
    page_writef(page, STYLE_PLAIN, "%s = ", get_string_or(variable, "name", ""));
    page_paragraph(page, get_string(variable, "value") ? STYLE_PLAIN : STYLE_FAINT, 0, indent + GAP,
                   value);
  }
}

static void render_twins(Page *page, Columns columns, const json_t *frame) {
  FOR_EACH_ITEM (name, frame, "same_code_as") {
    if (!json_is_string(name)) break;
    g_autofree char *twin =
        name_to_fit(json_string_value(name), NULL, columns.module - columns.call);
    g_autofree char *text = g_strconcat("or ", twin, ", which has the same code", NULL);
    page_paragraph(page, STYLE_WARNING, columns.call + 2 * GAP, columns.call + 3 * GAP, text);
  }
}

static void render_number(Page *page, const json_t *frame) {
  const char *language = runtime_of(frame);
  if (get_string(frame, "label"))
    page_writef(page, STYLE_STRONG, "  %s", get_string(frame, "label"));
  else if (language)
    page_writef(page, STYLE_STRONG, "  %.*s", (int)MIN(strspn(language, G_CSET_a_2_z), 2),
                language);
  else
    page_writef(page, STYLE_PLAIN, "  #%lld", get_integer(frame, "index"));
}

/* The places keep their columns: what is too long for the space before them goes on a line below.
 */
static void render_frame(Page *page, Columns columns, const json_t *frame, const json_t *callee) {
  g_autofree char *source = source_place(frame);
  size_t end = MAX(source_start(page, columns, frame, source), columns.call + GAP) - GAP;
  g_autofree char *function = function_text(frame, callee, end - columns.call);
  g_autoptr(GPtrArray) arguments = argument_texts(frame);
  g_autofree char *list = argument_list(arguments);
  const char *remark = remark_on(frame);
  render_number(page, frame);
  page_move_to(page, columns.call);
  page_write_wrapped(page, STYLE_NAME, columns.call + GAP, function);
  bool fits = page->column + text_width(list) + strlen("()") + strlen(remark) <= end;
  if (fits && json_object_get(frame, "arguments") && !get_flag(frame, "signal_handler_called"))
    page_writef(page, STYLE_PLAIN, "(%s)", list);
  page_write_wrapped(page, STYLE_FAINT, columns.call + GAP, remark);
  if (page->column > end) {
    page_end_line(page);
    page_move_to(page, columns.call + 2 * GAP);
    fits = page->column + text_width(list) <= end;
    if (fits) page_write(page, STYLE_PLAIN, list);
  }
  render_places(page, columns, frame, source);
  bool is_terse = page->is_folded && !json_object_get(frame, "locals");
  if (!fits && arguments->len && !(is_terse && are_all_unknown(arguments)))
    render_arguments_below(page, columns, arguments);
  render_twins(page, columns, frame);
  render_source(page, columns.call + GAP, json_object_get(frame, "source"));
  render_variables(page, columns.call + 2 * GAP, frame, "locals");
}

static void render_fold(Page *page, Columns columns, const json_t *fold) {
  long long first = get_integer(fold, "first");
  long long period = get_integer(fold, "period");
  g_autofree char *count = text_count(get_integer(fold, "count"));
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *function = name_to_fit(get_string_or(fold, "function", ""), NULL, 0);
  if (has_value(fold, "kind", "start-up"))
    g_string_printf(text, "%s start-up frame%s", count, plural(get_integer(fold, "count")));
  else if (has_value(fold, "kind", "runtime"))
    g_string_printf(text, "%s frame%s in %s", count, plural(get_integer(fold, "count")),
                    *function ? function : get_string_or(fold, "module", ""));
  else
    g_string_printf(text, "... %s more frames", count);
  if (period > 0 && period <= first) g_string_append_printf(text, " repeat #%lld", first - period);
  if (period > 1 && period <= first) g_string_append_printf(text, " to #%lld", first - 1);
  /* In a woven stack, not every frame has a number. */
  if (period > 0 && !json_object_get(fold, "first"))
    g_string_append_printf(text, period > 1 ? " repeat the %lld above" : " repeat the one above",
                           period);
  FOR_EACH_ITEM (name, fold, "functions") {
    if (!json_is_string(name)) break;
    g_autofree char *short_name = name_to_fit(json_string_value(name), NULL, 0);
    g_string_append_printf(text, "%s%s", name_index ? ", " : ", mostly ", short_name);
  }
  page_paragraph(page, STYLE_FAINT, columns.call, columns.call + GAP, text->str);
}

static void render_end(Page *page, Columns columns, const json_t *thread) {
  static const char *const reasons[][2] = {
      {"no-unwind-info", "this code has no unwind information"},
      {"file-missing", "the binary with this code is missing"},
      {"wrong-build", "the binary with this code is another build"},
      {"truncated", "the rest of it was cut off the core"},
      {"not-dumped", "the rest of it was not dumped"},
      {"bad-stack-pointer", "the stack or frame pointer points to no memory"},
      {"bad-return-address", "the return address is not in any code"},
      {"no-progress", "the next frame would lie before this one, so the stack is corrupt"},
      {"frame-limit", "it has more frames than are walked"},
  };
  if (has_value(thread, "end", "outermost")) return;
  const char *reason = get_string_or(thread, "end", "");
  for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
    if (has_value(thread, "end", reasons[i][0])) reason = reasons[i][1];
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "The stack stops here: %s", reason);
  if (json_object_get(thread, "bad_return_address"))
    g_string_append_printf(text, " (%s)",
                           get_string_or(thread, "bad_return_address", "it may be private data"));
  page_paragraph(page, STYLE_WARNING, columns.call, columns.call + GAP, text->str);
}

static void render_item(Page *page, Columns columns, const GPtrArray *items, guint index) {
  if (is_frame(items->pdata[index]))
    render_frame(page, columns, items->pdata[index], index ? items->pdata[index - 1] : NULL);
  else
    render_fold(page, columns, items->pdata[index]);
}

static bool is_nameless_generated(const json_t *item) {
  return json_object_get(item, "index") && !get_string(item, "function") &&
         !get_string(item, "module") && has_value(item, "found_by", "frame-pointer");
}

/* Such frames have nothing but an address. Returns how many it has summed up from `first` on. */
static guint sum_up_generated(Page *page, Columns columns, const GPtrArray *items, guint first) {
  enum { FEWEST = 3 };
  guint count = 0;
  while (page->is_folded && first + count < items->len &&
         is_nameless_generated(items->pdata[first + count]))
    count++;
  if (count < FEWEST) return 0;
  page_move_to(page, columns.call);
  page_linef(page, STYLE_FAINT, "%u frames in generated code", count);
  return count;
}

void render_frames(Page *page, const json_t *thread, const json_t *blame) {
  g_autoptr(GPtrArray) items = displayed_items(thread);
  g_autoptr(GPtrArray) alone = g_ptr_array_new();
  g_ptr_array_add(alone, (void *)thread);
  Columns columns = page->columns.call ? page->columns : measure_frames(page, alone);
  bool has_ended = false;
  for (guint i = 0; i < items->len; i++) {
    i += sum_up_generated(page, columns, items, i);
    if (i == items->len) break;
    if (!has_ended && has_value(items->pdata[i], "found_by", "scan")) {
      render_end(page, columns, thread);
      has_ended = true;
    }
    render_item(page, columns, items, i);
    if (get_integer(blame, "tid") == get_integer(thread, "tid") &&
        json_equal(json_object_get(blame, "frame"), json_object_get(items->pdata[i], "index")))
      render_source(page, columns.call + GAP, json_object_get(blame, "source"));
  }
  if (!has_ended) render_end(page, columns, thread);
}

bool render_frames_like(Page *page, const json_t *thread, const json_t *other) {
  enum { FEWEST_SHARED = 4 };
  g_autoptr(GPtrArray) items = displayed_items(thread);
  g_autoptr(GPtrArray) others = displayed_items(other);
  if (items->len != others->len || !has_value(thread, "end", "outermost")) return false;
  guint own = items->len;
  while (own > 1 && json_equal(items->pdata[own - 1], others->pdata[own - 1])) own--;
  if (items->len - own < FEWEST_SHARED) return false;
  for (guint i = 0; i < own; i++) render_item(page, page->columns, items, i);
  page_move_to(page, page->columns.call);
  page_linef(page, STYLE_FAINT, "The callers are the same as in thread %lld",
             get_integer(other, "tid"));
  return true;
}
