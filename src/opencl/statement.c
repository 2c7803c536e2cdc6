#include "coreinspect/base/text.h"
#include "tokens.h"

Language language_of(const char *path) {
  static const char *const free_form[] = {".f90", ".f95", ".f03", ".f08", ".f18", NULL};
  static const char *const fixed_form[] = {".f", ".for", ".ftn", ".f77", ".fpp", NULL};
  const char *dot = path ? strrchr(path, '.') : NULL;
  g_autofree char *ending = g_ascii_strdown(dot ? dot : "", -1);
  return g_strv_contains(free_form, ending)    ? LANGUAGE_FREE_FORTRAN
         : g_strv_contains(fixed_form, ending) ? LANGUAGE_FIXED_FORTRAN
                                               : LANGUAGE_C;
}

void statement_destroy(Statement *statement) {
  g_ptr_array_unref(statement->arguments);
  g_free(statement->text);
  g_free(statement->target);
  g_free(statement);
}

Statement *statement_find(Bytes source, Language language, unsigned line, unsigned column,
                          const char *callee) {
  source = bytes_slice(source, text_mark_length(source.data, source.size), UINT64_MAX);
  if (!source.size || !line) return NULL;
  return language == LANGUAGE_C ? statement_find_c(source, line, column, callee)
                                : statement_find_fortran(source, language, line, callee);
}
