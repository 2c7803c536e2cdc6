/* Source lines. A file is shown only once a function in it has been checked against it. */
#include "coreinspect/base/text.h"
#include "shell_commands.h"

enum { MOST_LINES = 10000 };

static bool parse_line(const char *text, uint64_t *line) {
  return g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, line, NULL);
}

static bool is_file(const SourceFrame *source, const char *ending) {
  if (!source->file || !g_str_has_suffix(source->file, ending)) return false;
  size_t rest = strlen(source->file) - strlen(ending);
  return !rest || source->file[rest - 1] == '/';
}

/* The selected thread is searched first. */
static bool find_frame_in_file(Shell *shell, const char *file, Focus *focus, GError **error) {
  const GArray *threads = analysis_threads(shell->analysis);
  for (guint i = 0; i <= threads->len; i++) {
    focus->thread = i ? g_array_index(threads, ListedThread, i - 1).thread : shell->focus.thread;
    for (focus->index = 0; focus->index < frame_list_length(focus->thread->list); focus->index++)
      if (is_file(focus_frame(*focus).position.source, file)) return true;
  }
  return fail(
      error, "no frame is in %s, so it cannot be checked; `list` a function of it, and then a line",
      file);
}

static bool open_frame(Shell *shell, Focus focus, Listing *listing, uint64_t *line,
                       GError **error) {
  const SourceFrame *source = focus_frame(focus).position.source;
  listing->file = source->file;
  *line = source->line;
  return analysis_check_frame_source(shell->analysis, focus, error);
}

/* LINE, FILE:LINE, FUNCTION or *ADDRESS. */
static bool open_place(Shell *shell, const char *place, Listing *listing, uint64_t *line,
                       GError **error) {
  const char *colon = strrchr(place, ':');
  uint64_t ignored = 0;
  if (parse_line(place, line))
    return listing->file || open_frame(shell, shell->focus, listing, &ignored, error);
  if (colon && parse_line(colon + 1, line)) {
    g_autofree char *file = g_strndup(place, colon - place);
    Focus focus;
    return is_file(&(SourceFrame){.file = listing->file}, file) ||
           (find_frame_in_file(shell, file, &focus, error) &&
            open_frame(shell, focus, listing, &ignored, error));
  }
  uint64_t address = 0;
  if (!shell_evaluate_address(shell, place + (*place == '*'), &address, error)) return false;
  DebugInfo *info = inspector_debug_info(analysis_inspector(shell->analysis));
  const Site *site = debug_info_describe(info, debug_info_site(info, address));
  const SourceFrame *source = *place == '*' ? site->frames : site_outermost(site);
  listing->file = source->file;
  *line = source->line;
  return analysis_check_source(shell->analysis, source, NULL, error);
}

static Range lines_before(uint64_t end, uint64_t count) {
  return (Range){end > count ? end - count : 1, end};
}

static bool choose_lines(Shell *shell, const char *argument, Listing *listing, GError **error) {
  uint64_t size = shell->state.list_size;
  Range *lines = &listing->lines;
  uint64_t line = 0;
  if (listing->file && strcmp(argument, "-") == 0) {
    *lines = lines_before(lines->start, size);
    return lines->start < lines->end ||
           fail(error, "this is the start of %s", path_basename(listing->file));
  }
  if (listing->file && (!*argument || strcmp(argument, "+") == 0)) {
    *lines = (Range){lines->end, lines->end + size};
    return true;
  }
  const char *comma = strrchr(argument, ',');
  uint64_t last = 0;
  const char *end = comma ? comma + 1 + strspn(comma + 1, " ") : "";
  if (*end && !parse_line(end + (*end == '+'), &last)) comma = NULL;
  g_autofree char *place =
      g_strchomp(g_strndup(argument, comma ? (size_t)(comma - argument) : strlen(argument)));
  bool has_place = *place && !is_any_of(place, ". - +");
  if (!(has_place
            ? open_place(shell, place, listing, &line, error)
            : (comma && listing->file) || open_frame(shell, shell->focus, listing, &line, error)))
    return false;
  if (comma && *end == '+') last += line;
  uint64_t first = comma ? line : lines_before(line, size / 2).start;
  *lines = comma && !has_place ? lines_before(last + 1, size)
                               : (Range){first, last ? last + 1 : first + size};
  if (lines->start >= lines->end) return fail(error, "the last line is before the first");
  return lines->end - lines->start <= MOST_LINES ||
         fail(error, "list shows %d lines at the most", MOST_LINES);
}

bool run_list(Shell *shell, const char *argument, GError **error) {
  Listing listing = shell->listing;
  if (listing.focus.thread != shell->focus.thread || listing.focus.index != shell->focus.index)
    listing = (Listing){.focus = shell->focus};
  if (!choose_lines(shell, argument, &listing, error)) return false;
  if (!source_text_line(source_tree_text(analysis_sources(shell->analysis), listing.file),
                        (int64_t)listing.lines.start)
           .data)
    return fail(error, "%s ends before line %" G_GUINT64_FORMAT, path_basename(listing.file),
                listing.lines.start);
  const SourceFrame *selected = focus_frame(shell->focus).position.source;
  g_autoptr(json_t) tree =
      reporter_listing(shell->reporter, listing.file, listing.lines,
                       g_strcmp0(selected->file, listing.file) == 0 ? selected->line : 0);
  render_listing(shell->out, tree, shell->render);
  shell->listing = listing;
  return true;
}
