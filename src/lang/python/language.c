#include "private.h"

static CodeOwner owner_of(const SourceFrame *source) {
  const char *file = source->file;
  if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/")) return CODE_LIBRARY;
  return g_str_has_prefix(file, "<frozen ") || strstr(file, "/lib/python3") ||
                 strstr(file, "/lib64/python3")
             ? CODE_RUNTIME
             : CODE_USER;
}

static bool find_source(void *python, const void *frame, SourceTree *sources, SourceSpan *span) {
  return python_find_source(python, ((const PythonFrame *)frame)->site, sources, span);
}

static const GArray *interpreters_of(void *python) { return ((Python *)python)->interpreters; }

const Language language_python = {"python",
                                  python_open,
                                  python_close,
                                  python_add_frames,
                                  owner_of,
                                  python_locals,
                                  find_source,
                                  python_add_sections,
                                  python_objects,
                                  python_thread_name,
                                  python_explain_waits,
                                  .interpreters = interpreters_of,
                                  .add_globals = python_add_globals,
                                  .is_interpreter = python_is_whole_module};
