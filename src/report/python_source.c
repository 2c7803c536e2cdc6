/* Source files are found by the ends of their paths, and Python has many files of one name. */
#include "coreinspect/base/text.h"
#include "python.h"
#include "source.h"

SourceSpan python_source_span(const PythonSite *site) {
  return (SourceSpan){(char *)site->file,  site->span.line,       site->span.column,
                      site->span.end_line, site->span.end_column, .first_line = site->first_line};
}

static char *source_line(Builder *builder, const char *file, int32_t number) {
  g_autoptr(json_t) source =
      build_source(builder, &(SourceSpan){(char *)file, number, .column = -1}, 0, 0);
  const json_t *line = json_array_get(json_object_get(source, "lines"), 0);
  return g_strdup(json_string_value(json_object_get(line, "text")));
}

static bool has_code_at(Builder *builder, const PythonSite *site) {
  g_autofree char *line = source_line(builder, site->file, site->span.line);
  const char *code = line ? line + strspn(line, " ") : "";
  return *code && *code != '#';
}

/* A function's first line must introduce it. Nothing marks the first line of a module. */
bool python_source_fits(Builder *builder, const PythonSite *site) {
  if (!builder->options->source_dirs || !site->span.line) return false;
  g_autofree char *line = source_line(builder, site->file, site->first_line);
  const char *dot = strrchr(site->function, '.');
  const char *name = dot ? dot + 1 : site->function;
  if (!line || !has_code_at(builder, site)) return false;
  if (strcmp(name, "<module>") == 0) return strcmp(path_basename(site->file), "__init__.py") != 0;
  if (strcmp(name, "<lambda>") == 0) return strstr(line, "lambda");
  if (*name == '<') return strpbrk(line, "([{");
  return strstr(line, name) || *g_strchug(line) == '@';
}
