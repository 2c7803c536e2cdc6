#include "coreinspect/analysis/notebook.h"

static void binding_destroy(void *binding) {
  g_free((char *)((Binding *)binding)->name);
  g_free(binding);
}

Notebook notebook_create(void) {
  return (Notebook){g_array_new(FALSE, FALSE, sizeof(Value)),
                    g_ptr_array_new_with_free_func(binding_destroy),
                    g_ptr_array_new_with_free_func((GDestroyNotify)expr_destroy),
                    {.limits = LIMITS_FOR_PRINT}};
}

void notebook_clear(Notebook *notebook) {
  g_array_unref(notebook->history);
  g_ptr_array_unref(notebook->variables);
  g_ptr_array_unref(notebook->expressions);
}

void notebook_set(Notebook *notebook, const char *name, Value value) {
  Binding binding = {g_strdup(name), .value = value};
  g_ptr_array_add(notebook->variables, g_memdup2(&binding, sizeof binding));
}

const Binding *notebook_bindings(Notebook *notebook, const Binding *outer) {
  FOR_EACH_POINTER (Binding, binding, notebook->variables) {
    binding->outer = outer;
    outer = binding;
  }
  return outer;
}
