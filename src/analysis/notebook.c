#include "coreinspect/analysis/notebook.h"

Notebook notebook_create(void) {
  return (Notebook){g_array_new(FALSE, FALSE, sizeof(Value)), NULL,
                    g_ptr_array_new_with_free_func((GDestroyNotify)expr_destroy), LIMITS_FOR_PRINT};
}

void notebook_clear(Notebook *notebook) {
  while (notebook->variables) {
    g_autofree Binding *newest = (Binding *)notebook->variables;
    notebook->variables = newest->outer;
    g_free((char *)newest->name);
  }
  g_array_unref(notebook->history);
  g_ptr_array_unref(notebook->expressions);
}

void notebook_set(Notebook *notebook, const char *name, Value value) {
  Binding binding = {g_strdup(name), value, .outer = notebook->variables};
  notebook->variables = g_memdup2(&binding, sizeof binding);
}
