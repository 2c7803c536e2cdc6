/* A thread's frames, in three columns: the call, its place in the source, its place in a module. */
#include "coreinspect/base/each.h"
#include "coreinspect/base/text.h"
#include "layout.h"

enum { GAP = 2, WIDEST_SOURCE = 28, WIDEST_MODULE = 30 };

typedef struct {
  size_t call, source, module;
} Columns;

char *source_place(const json_t *frame) {
  const char *file =
      get_string_or(frame, "package_path", path_basename(get_string_or(frame, "file", "")));
  long long line = get_integer(frame, "line");
  return *file && line ? g_strdup_printf("%s:%lld", file, line) : g_strdup(file);
}

/* NULL for a native frame, whatever it was compiled from. */
static const char *runtime_of(const json_t *frame) {
  return json_object_get(frame, "index") ? NULL : get_string(frame, "language");
}

static bool is_frame(const json_t *item) {
  return json_object_get(item, "index") || get_string(item, "language");
}

static char *module_place(const json_t *frame) {
  const char *language = runtime_of(frame);
  if (language)
    return g_strdup_printf("%c%s", g_ascii_toupper(*language), language + (*language != 0));
  if (get_flag(frame, "inlined")) return g_strdup("inlined");
  if (!get_string(frame, "module")) return g_strdup(get_string_or(frame, "pc", "address hidden"));
  return g_strdup_printf("%s+%s", get_string(frame, "module"), get_string_or(frame, "offset", ""));
}

static bool is_past(const json_t *fold, long long index) {
  long long first = get_integer(fold, "first");
  return first <= index && (uint64_t)index - first >= (uint64_t)get_integer(fold, "count");
}

static Columns measure(const GPtrArray *items) {
  size_t number = 0;
  size_t source = 0;
  size_t module = 0;
  FOR_EACH_POINTER (const json_t, frame, items) {
    if (!is_frame(frame)) continue;
    g_autofree char *source_text = source_place(frame);
    g_autofree char *module_text = module_place(frame);
    number = MAX(number, (size_t)snprintf(NULL, 0, "#%lld", get_integer(frame, "index")));
    number = MAX(number, strlen(get_string_or(frame, "label", "")));
    source = MAX(source, MIN(text_width(source_text), WIDEST_SOURCE));
    module = MAX(module, MIN(text_width(module_text), WIDEST_MODULE));
  }
  return (Columns){2 + number + GAP, PAGE_WIDTH - module - GAP - source, PAGE_WIDTH - module};
}

/* Replaces what is nested deeper than `kept` in <> or () by an ellipsis. */
static char *elide_nesting(const char *name, unsigned kept) {
  GString *short_name = g_string_new(NULL);
  unsigned depth = 0;
  for (const char *at = name; *at;) {
    size_t literal = g_str_has_prefix(at, "operator") ? 8 + strspn(at + 8, "<=>-")
                     : g_str_has_prefix(at, "->")     ? 2
                                                      : 0;
    if (!literal && *at == '>' && depth && depth-- == kept + 1) g_string_append(short_name, "...");
    if (depth <= kept) g_string_append_len(short_name, at, (gssize)MAX(literal, 1));
    /* Rust writes a method of a trait as <Type as Trait>::method. */
    if (!literal && *at == '<' && at > name) depth++;
    at += MAX(literal, 1);
  }
  return g_string_free(short_name, FALSE);
}

static char *function_text(const json_t *frame, size_t room) {
  if (get_flag(frame, "signal_handler_called")) return g_strdup("<signal handler called>");
  const char *name = get_string_or(frame, "function", "??");
  return text_width(name) <= room || get_string(frame, "language") ? g_strdup(name)
                                                                   : elide_nesting(name, 0);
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

/* A long call pushes its places to the right, and then onto the next line. */
static void render_places(Page *page, Columns columns, const json_t *frame) {
  g_autofree char *source = source_place(frame);
  g_autofree char *module = module_place(frame);
  size_t source_width = *source ? text_width(source) + GAP : 0;
  if (page->column + GAP + source_width + text_width(module) > PAGE_WIDTH) page_end_line(page);
  size_t module_start = MIN(columns.module, PAGE_WIDTH - MIN(text_width(module), PAGE_WIDTH));
  if (*source) {
    page_move_to(page, MAX(MIN(columns.source, module_start - MIN(source_width, module_start)),
                           page->column + GAP));
    page_write(page, STYLE_PLACE, source);
  }
  page_move_to(page, MAX(module_start, page->column + GAP));
  page_line(page, STYLE_FAINT, module);
}

/* "name=value" for each argument. So many are optimized out that this reads as "?". */
static GPtrArray *argument_texts(const json_t *frame) {
  GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
  FOR_EACH_ITEM (argument, frame, "arguments") {
    g_autofree char *value =
        has_value(argument, "absent", "optimized-out") || has_value(argument, "absent", "not-saved")
            ? g_strdup("?")
            : variable_text(argument);
    g_ptr_array_add(texts, g_strconcat(get_string_or(argument, "name", ""), "=", value, NULL));
  }
  return texts;
}

static void render_arguments_below(Page *page, Columns columns, const GPtrArray *texts) {
  for (guint i = 0; i < texts->len; i++) {
    if (i) page_write(page, STYLE_PLAIN, ",");
    if (i && page->column + 2 + text_width(texts->pdata[i]) > PAGE_WIDTH) page_end_line(page);
    page_move_to(page, MAX(columns.call + 2 * GAP, page->column + 1));
    page_write_wrapped(page, STYLE_PLAIN, columns.call + 3 * GAP, texts->pdata[i]);
  }
  page_end_line(page);
}

void render_variables(Page *page, size_t indent, const json_t *frame, const char *key) {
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
    g_autofree char *text =
        g_strconcat("or ", json_string_value(name), ", which has the same code", NULL);
    page_paragraph(page, STYLE_WARNING, columns.call + 2 * GAP, columns.call + 3 * GAP, text);
  }
}

static void render_frame(Page *page, Columns columns, const json_t *frame) {
  g_autofree char *function = function_text(frame, columns.source - GAP - columns.call);
  const char *language = runtime_of(frame);
  if (get_string(frame, "label"))
    page_writef(page, STYLE_STRONG, "  %s", get_string(frame, "label"));
  else if (language)
    page_writef(page, STYLE_STRONG, "  %.*s", (int)MIN(strspn(language, G_CSET_a_2_z), 2),
                language);
  else
    page_writef(page, STYLE_PLAIN, "  #%lld", get_integer(frame, "index"));
  page_move_to(page, columns.call);
  page_write_wrapped(page, STYLE_NAME, columns.call + GAP, function);

  g_autoptr(GPtrArray) arguments = argument_texts(frame);
  g_autoptr(GString) list = g_string_new("(");
  for (guint i = 0; i < arguments->len; i++)
    g_string_append(g_string_append(list, i ? ", " : ""), arguments->pdata[i]);
  g_string_append_c(list, ')');
  bool fits =
      page->column + text_width(list->str) + strlen(remark_on(frame)) + GAP <= columns.source;
  if (fits && json_object_get(frame, "arguments") && !get_flag(frame, "signal_handler_called"))
    page_write(page, STYLE_PLAIN, list->str);
  page_write(page, STYLE_FAINT, remark_on(frame));
  render_places(page, columns, frame);
  if (!fits && arguments->len) render_arguments_below(page, columns, arguments);
  render_twins(page, columns, frame);
  render_source(page, columns.call + GAP, json_object_get(frame, "source"));
  render_variables(page, columns.call + 2 * GAP, frame, "locals");
}

static void render_fold(Page *page, Columns columns, const json_t *fold) {
  long long first = get_integer(fold, "first");
  long long period = get_integer(fold, "period");
  g_autofree char *count = text_count(get_integer(fold, "count"));
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *function = elide_nesting(get_string_or(fold, "function", ""), 0);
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
    g_autofree char *short_name = elide_nesting(json_string_value(name), 0);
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

void render_frames(Page *page, const json_t *thread, const json_t *blame) {
  g_autoptr(GPtrArray) items = displayed_items(thread);
  Columns columns = measure(items);
  bool has_ended = false;
  for (guint i = 0; i < items->len; i++) {
    if (!has_ended && has_value(items->pdata[i], "found_by", "scan")) {
      render_end(page, columns, thread);
      has_ended = true;
    }
    if (is_frame(items->pdata[i]))
      render_frame(page, columns, items->pdata[i]);
    else
      render_fold(page, columns, items->pdata[i]);
    if (get_integer(blame, "tid") == get_integer(thread, "tid") &&
        json_equal(json_object_get(blame, "frame"), json_object_get(items->pdata[i], "index")))
      render_source(page, columns.call + GAP, json_object_get(blame, "source"));
  }
  if (!has_ended) render_end(page, columns, thread);
}
