/* Breaks a value's text into lines. Only spaces are changed, and none inside quotes. */
#include "coreinspect/base/text.h"
#include "layout.h"

enum { INDENT = 2, DEEPEST = 40 };

typedef struct {
  const char *start, *end;
} Span;

/* Past one character, or past all of the string or the brackets that it opens. */
static const char *step_over(const char *at, const char *end) {
  unsigned depth = 0;
  char quote = '\0';
  do {
    if (quote && *at == '\\' && at + 1 < end)
      at++;
    else if (quote)
      quote = *at == quote ? '\0' : quote;
    else if (*at == '"' || (*at == '\'' && memchr(at + 1, '\'', end - at - 1)))
      quote = *at;
    else
      depth += !!strchr("{[(", *at) - (depth && strchr("}])", *at));
  } while (++at < end && (depth || quote));
  return at;
}

/* Up to the next comma of this list. The arguments of a template have commas too. */
static Span next_item(Span *list) {
  const char *at = list->start;
  for (int angles = 0; at < list->end && (angles || at[0] != ',' || at[1] != ' ');
       at = step_over(at, list->end))
    angles += (*at == '<' && at[1] != ' ') - (*at == '>' && angles);
  Span item = {list->start, at};
  list->start = at < list->end ? at + 2 : at;
  return item;
}

/* What is inside the brackets that end the text; empty if none do. */
static Span find_list(Span text) {
  const char *last = text.start;
  for (const char *at = last; at < text.end; at = step_over(at, text.end)) last = at;
  bool is_list = text.end - last > 2 && strchr("{[(", *last) && strchr("}])", text.end[-1]);
  return is_list ? (Span){last + 1, text.end - 1} : (Span){text.end, text.end};
}

static bool has_members(Span list) {
  Span first = next_item(&list);
  for (const char *at = first.start; at < first.end; at = step_over(at, first.end))
    if (g_str_has_prefix(at, " = ") || g_str_has_prefix(at, ": ") || *at == '{') return true;
  return false;
}

static void write_span(Page *page, const char *start, const char *end) {
  g_autofree char *text = g_strndup(start, end - start);
  page_write(page, STYLE_PLAIN, text);
}

static bool fits(const Page *page, Span text) {
  return page->column + (text.end - text.start) < page_width(page);
}

static void write_value(Page *page, Span text, size_t indent, ValueLayout layout) {
  Span list = find_list(text);
  bool is_record = has_members(list);
  if (list.start == list.end || indent > DEEPEST ||
      (fits(page, text) && !(is_record && layout == VALUES_OPEN))) {
    write_span(page, text.start, text.end);
    return;
  }
  write_span(page, text.start, list.start);
  /* Members get a line each, and plain elements fill theirs. */
  for (bool is_first = true; list.start < list.end; is_first = false) {
    Span item = next_item(&list);
    if (!is_first) page_write(page, STYLE_PLAIN, ",");
    if (is_first || is_record || !fits(page, (Span){item.start - 1, item.end})) page_end_line(page);
    page_move_to(page, page->column ? page->column + 1 : indent + INDENT);
    write_value(page, item, indent + INDENT, layout);
  }
  page_end_line(page);
  page_move_to(page, indent);
  write_span(page, list.end, text.end);
}

void render_variable(GString *out, const char *name, const json_t *variable, ValueLayout layout,
                     const RenderOptions *options) {
  Page page = {.out = out, .options = options};
  g_autofree char *text = variable_text(variable);
  bool is_present = get_string(variable, "value");
  if (name) page_writef(&page, STYLE_PLAIN, "%s = ", name);
  if (is_present && layout != VALUES_ON_ONE_LINE)
    write_value(&page, (Span){text, text + strlen(text)}, 0, layout);
  else
    page_write(&page, is_present ? STYLE_PLAIN : STYLE_FAINT, text);
  page_end_line(&page);
}

void render_fitted_values(GString *out, const json_t *report, const RenderOptions *options) {
  if (options->format != FORMAT_TEXT) {
    render_values(out, report, options);
    return;
  }
  FOR_EACH_ITEM (entry, report, "values") render_variable(out, NULL, entry, VALUES_FITTED, options);
}

void render_variable_list(GString *out, const json_t *variables, ValueLayout layout,
                          const RenderOptions *options) {
  FOR_EACH_IN (variable, variables)
    render_variable(out, get_string_or(variable, "name", ""), variable, layout, options);
}
