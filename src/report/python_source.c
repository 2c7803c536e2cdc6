/* Source files are found by the ends of their paths, and Python has many files of one name. */
#include "coreinspect/base/text.h"
#include "python.h"
#include "source.h"

SourceSpan python_source_span(const PythonSite *site) {
  return (SourceSpan){(char *)site->file,  site->span.line,       site->span.column,
                      site->span.end_line, site->span.end_column, .first_line = site->first_line};
}

/* Some spans are made up, such as those inside an f-string or of code that a test runner rewrote,
 * so a few may miss. An edit above the site moves all that follow it. */
static bool spans_fit(Builder *builder, const SourceText *text, const PythonSite *site) {
  enum { ONE_MAY_MISS_IN = 10 };
  g_autoptr(GArray) spans = python_function_spans(builder->python, site);
  int64_t credit[2] = {0}; /* above the site, and from it on */
  for (guint i = 0; i < spans->len; i++) {
    PythonSite other = *site;
    other.span = g_array_index(spans, PythonSpan, i);
    SourceSpan span = python_source_span(&other);
    /* A module starts with an instruction that is said to be on line 1, whatever is there. */
    if (span.line > site->first_line)
      credit[span.line >= site->span.line] +=
          source_text_has_span(text, &span) ? 1 : 1 - ONE_MAY_MISS_IN;
  }
  SourceSpan own = python_source_span(site);
  return credit[0] >= 0 && credit[1] >= 0 && source_text_has_span(text, &own);
}

/* A function's first line must introduce it. Nothing marks the first line of a module. */
bool python_source_fits(Builder *builder, const PythonSite *site) {
  const SourceText *text = site->span.line ? builder_source_text(builder, site->file) : NULL;
  Bytes first = text ? source_text_line(text, site->first_line) : (Bytes){NULL, 0};
  if (!first.data || !spans_fit(builder, text, site)) return false;
  g_autofree char *line = g_strndup((const char *)first.data, first.size);
  const char *dot = strrchr(site->function, '.');
  const char *name = dot ? dot + 1 : site->function;
  if (strcmp(name, "<module>") == 0) return strcmp(path_basename(site->file), "__init__.py") != 0;
  if (strcmp(name, "<lambda>") == 0) return strstr(line, "lambda");
  if (*name == '<') return strpbrk(line, "([{");
  return strstr(line, name) || *g_strchug(line) == '@';
}
