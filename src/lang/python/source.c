/* Source files are found by the ends of their paths, and Python has many files of one name. */
#include "coreinspect/base/text.h"
#include "private.h"

static SourceSpan span_in(const PythonSite *site, PythonSpan span) {
  return (SourceSpan){
      (char *)site->source.file,     span.line, span.column, span.end_line, span.end_column,
      .first_line = site->first_line};
}

/* Some spans are made up, such as those inside an f-string or of code that a test runner rewrote,
 * so a few may miss. An edit above the site moves all that follow it. */
static bool spans_fit(const Python *python, const SourceText *text, const PythonSite *site) {
  enum { ONE_MAY_MISS_IN = 10 };
  g_autoptr(GArray) spans =
      python_all_spans(python->layout.code.line_encoding,
                       bytes_of(site->code->lines->data, site->code->lines->len), site->first_line);
  int64_t credit[2] = {0}; /* above the site, and from it on */
  for (guint i = 0; i < spans->len; i++) {
    SourceSpan span = span_in(site, g_array_index(spans, PythonSpan, i));
    /* A module starts with an instruction that is said to be on line 1, whatever is there. */
    if (span.line > site->first_line)
      credit[span.line >= site->span.line] +=
          source_text_has_span(text, &span) ? 1 : 1 - ONE_MAY_MISS_IN;
  }
  SourceSpan own = span_in(site, site->span);
  return credit[0] >= 0 && credit[1] >= 0 && source_text_has_span(text, &own);
}

/* A function's first line must introduce it. Nothing marks the first line of a module. */
static bool is_introduced(const SourceText *text, const PythonSite *site) {
  g_autofree char *line = bytes_to_string(source_text_line(text, site->first_line));
  const char *dot = strrchr(site->source.function, '.');
  const char *name = dot ? dot + 1 : site->source.function;
  if (strcmp(name, "<lambda>") == 0) return strstr(line, "lambda");
  if (*name == '<') return strcmp(name, "<module>") == 0 || strpbrk(line, "([{");
  return strstr(line, name) || *g_strchug(line) == '@';
}

bool python_find_source(const Python *python, const PythonSite *site, SourceTree *sources,
                        SourceSpan *span) {
  *span = span_in(site, site->span);
  const SourceText *text = span->line ? source_tree_text(sources, span->file) : NULL;
  bool is_package = strcmp(path_basename(span->file), "__init__.py") == 0;
  if (!text || (is_package && strcmp(site->source.function, "<module>") == 0)) return false;
  bool fits = is_introduced(text, site) && spans_fit(python, text, site);
  /* Every package has a file of that name, so one that does not fit is no news. */
  if (!fits && !is_package)
    source_tree_report(sources, span->file,
                       "does not have its code where the function that ran had it");
  return fits;
}
