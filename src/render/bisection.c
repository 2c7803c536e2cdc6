#include "score_parts.h"

enum { STEP_INDENT = 27 };

char *pass_title(const json_t *pass) {
  if (!json_is_object(pass)) return g_strdup("no passes");
  const char *function = get_string(pass, "function");
  const char *kind = get_string_or(pass, "kind", "");
  bool is_loop = function && strcmp(kind, "loop") == 0;
  return g_strdup_printf("%s on %s%s", get_string_or(pass, "name", ""),
                         is_loop                       ? "a loop in "
                         : strcmp(kind, "module") == 0 ? "the "
                                                       : "",
                         function ? function : kind);
}

static void add_note(GString *notes, const char *subject, const char *state) {
  g_string_append_printf(notes, "%s%s %s", notes->len ? ", " : "", subject, state);
}

static const json_t *find_item(const json_t *owner, const char *list, const char *key,
                               const json_t *like) {
  FOR_EACH_ITEM (item, owner, list)
    if (json_equal(json_object_get(item, key), json_object_get(like, key))) return item;
  return NULL;
}

static void note_variables(GString *notes, const json_t *before, const json_t *after) {
  const char *function = get_string_or(after, "function", "??");
  FOR_EACH_ITEM (variable, after, "variables") {
    const json_t *old = find_item(before, "variables", "name", variable);
    if (get_real(variable, "readable") == (old ? get_real(old, "readable") : 1)) continue;
    g_autofree char *reason = code_in_words(variable, "absent");
    g_autofree char *subject =
        g_strdup_printf("%s in %s is%s", get_string_or(variable, "name", ""), function,
                        *reason && get_real(variable, "readable") > 0 ? " partly" : "");
    add_note(notes, subject, *reason ? reason : "readable");
  }
  if (!get_integer(before, "line") != !get_integer(after, "line"))
    add_note(notes, function, get_integer(after, "line") ? "has a line" : "has no line");
}

/* What a pass did to two sets of details. The caller frees it. */
static char *describe_difference(const json_t *before, const json_t *after) {
  GString *notes = g_string_new(NULL);
  FOR_EACH_ITEM (item, after, "frames") {
    /* A function that is on the stack twice is told apart by its line. */
    const json_t *old = json_array_get(json_object_get(before, "frames"), item_index);
    if (!json_equal(json_object_get(old, "function"), json_object_get(item, "function")))
      old = find_item(before, "frames", "function", item);
    if (old) note_variables(notes, old, item);
  }
  FOR_EACH_ITEM (item, before, "frames")
    if (count_items(after, "frames") && !find_item(after, "frames", "function", item))
      add_note(notes, get_string_or(item, "function", "??"), "is off the stack");
  FOR_EACH_ITEM (item, after, "checks") {
    const json_t *old = json_array_get(json_object_get(before, "checks"), item_index);
    if (!old || has_value(old, "result", get_string_or(item, "result", ""))) continue;
    g_autofree char *title = check_title(item);
    g_autofree char *subject = g_strconcat(title, ":", NULL);
    g_autofree char *result = code_in_words(item, "result");
    add_note(notes, subject, result);
  }
  return g_string_free(notes, FALSE);
}

static void render_side(Page *page, const char *label, const json_t *outcome) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "at limit %lld", get_integer(outcome, "limit"));
  if (has_score(outcome)) g_string_append_printf(text, ", score %.4f", get_real(outcome, "score"));
  g_string_append_printf(text, ", it %s", get_string_or(outcome, "description", ""));
  page_field(page, label, STYLE_PLAIN, text->str);
}

static void render_found(Page *page, const json_t *tree) {
  const json_t *pass = json_object_get(tree, "pass");
  const json_t *before = json_object_get(tree, "before");
  const json_t *after = json_object_get(tree, "after");
  bool is_crash = has_value(tree, "find", "crash");
  g_autofree char *name = pass_title(pass);
  g_autofree char *title =
      g_strdup_printf("%s in %s %s", name, get_string_or(pass, "file", ""),
                      !is_crash                                ? "lowers the score"
                      : has_value(before, "ending", "crashed") ? "changes the crash"
                                                               : "triggers the crash");
  page_title(page, title);
  g_autofree char *number = g_strdup_printf(
      "%lld of %s, from -mllvm -opt-bisect-limit=%lld on; limit %lld of %lld in all",
      get_integer(pass, "number"), get_string_or(pass, "file", ""), get_integer(pass, "number"),
      get_integer(pass, "limit"), get_integer(tree, "pass_count"));
  page_field(page, "Pass", STYLE_PLAIN, number);
  render_side(page, "Before", before);
  render_side(page, "After", after);
  g_autofree char *difference =
      describe_difference(json_object_get(before, "details"), json_object_get(after, "details"));
  if (*difference && !is_crash) page_field(page, "Change", STYLE_PLAIN, difference);
  if (is_crash) page_field(page, "Signature", STYLE_PLAIN, get_string_or(after, "signature", ""));
  g_autofree char *confirmed = g_strdup_printf(
      "%s rebuilt and run again %lld time%s",
      has_value(before, "ending", "timed-out") ? "the side that hangs once; the other was"
                                               : "each side was",
      get_integer(tree, "runs"), plural(get_integer(tree, "runs")));
  page_field(page, "Confirmed", STYLE_PLAIN, confirmed);
  if (is_crash && has_value(before, "ending", "crashed"))
    page_field(page, "Warning", STYLE_WARNING,
               "this pass only changes how it crashes; --any-signature looks for the first crash "
               "of any kind");
}

static void render_step(Page *page, const json_t *step, const json_t *previous,
                        const json_t *scored) {
  const json_t *pass = json_object_get(step, "pass");
  double change = get_real(step, "change");
  page_writef(page, STYLE_PLAIN, "  %6lld  ", get_integer(step, "limit"));
  if (has_score(step))
    page_writef(page, STYLE_PLAIN, "%.4f", get_real(step, "score"));
  else
    page_write(page, STYLE_FAINT, "  none");
  if (change != 0) page_writef(page, change < 0 ? STYLE_WARNING : STYLE_PLAIN, "  %+.4f", change);
  page_move_to(page, STEP_INDENT);
  g_autofree char *title = pass_title(pass);
  page_write(page, STYLE_NAME, title);
  if (json_is_object(pass))
    page_writef(page, STYLE_PLACE, "  (%s, pass %lld)", get_string_or(pass, "file", ""),
                get_integer(pass, "number"));
  page_end_line(page);
  bool ends_as_before =
      has_value(previous, "ending", get_string_or(step, "ending", "")) &&
      json_equal(json_object_get(previous, "signature"), json_object_get(step, "signature"));
  g_autofree char *note = ends_as_before && has_score(step)
                              ? describe_difference(json_object_get(scored, "details"),
                                                    json_object_get(step, "details"))
                              : g_strconcat("it ", get_string(step, "description"), NULL);
  if (!*note) return;
  page_paragraph(page, STYLE_FAINT, STEP_INDENT + 2, STEP_INDENT + 2, note);
}

static void render_steps(Page *page, const json_t *tree) {
  page_heading(page, "   Limit   Score   Change  Pass", BLOCK_OPEN);
  const json_t *previous = NULL;
  const json_t *scored = NULL;
  long long listed = 0;
  FOR_EACH_ITEM (step, tree, "steps") {
    if (!get_flag(step, "state_changed")) continue;
    render_step(page, step, previous, scored);
    listed += previous != NULL;
    previous = step;
    if (has_score(step)) scored = step;
  }
  g_autofree char *note =
      g_strdup_printf("The other %lld passes changed nothing that the core shows.",
                      get_integer(tree, "pass_count") - listed);
  page_note(page, note);
}

static void lay_out_bisection(Page *page, const json_t *tree) {
  page_begin(page);
  const char *name = get_string_or(tree, "name", "");
  bool is_found = json_is_object(json_object_get(tree, "pass"));
  g_autofree char *title =
      g_strdup_printf("%s over %lld passes", name, get_integer(tree, "pass_count"));
  if (is_found) {
    render_found(page, tree);
  } else {
    page_title(page, title);
    render_side(page, "In the end", json_object_get(tree, "all_passes"));
  }
  render_warnings(page, tree);
  page_field(page, "Compiler", STYLE_PLAIN, get_string_or(tree, "compiler", ""));
  g_autoptr(GString) files = g_string_new(NULL);
  g_string_printf(files, "in %s:", get_string_or(tree, "directory", ""));
  if (is_found)
    g_string_append_printf(files, " %s-before and %s-after, with their cores", name, name);
  if (count_items(tree, "steps"))
    g_string_append_printf(files, "%s %s-score.svg, CSV tables and status files",
                           is_found ? ";" : "", name);
  page_field(page, "Files", STYLE_PLAIN, files->str);
  if (count_items(tree, "steps")) render_steps(page, tree);
}

void render_bisection(GString *out, const json_t *tree, const RenderOptions *options) {
  render_with(out, tree, options, lay_out_bisection);
}

void render_status(GString *out, const json_t *step) {
  Page page = {.out = out, .options = &(RenderOptions){.format = FORMAT_TEXT}};
  const json_t *pass = json_object_get(step, "pass");
  g_autofree char *title = pass_title(pass);
  g_autofree char *text = json_is_object(pass) ? g_strdup_printf("%s, number %lld of %s", title,
                                                                 get_integer(pass, "number"),
                                                                 get_string_or(pass, "file", ""))
                                               : g_strdup("none");
  page_field(&page, "Last pass", STYLE_PLAIN, text);
  render_side(&page, "Program", step);
  if (get_string(step, "signature"))
    page_field(&page, "Signature", STYLE_PLAIN, get_string(step, "signature"));
  render_scored_frames(&page, json_object_get(step, "details"), true);
  render_checks(&page, json_object_get(step, "details"));
}
