#include "coreinspect/bisect/passes.h"

#include <string.h>

#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/demangle.h"

#define PREFIX "BISECT: "
#define RAN PREFIX "running pass ("

static void clear_pass(void *data) {
  Pass *pass = data;
  g_free(pass->name);
  g_free(pass->function);
}

GArray *passes_create(void) {
  GArray *passes = g_array_new(FALSE, FALSE, sizeof(Pass));
  g_array_set_clear_func(passes, clear_pass);
  return passes;
}

/* From "f", "(f, g)" or "function (f)". */
static char *read_functions(const char *text) {
  const char *first = strchr(text, '(') ? strchr(text, '(') + 1 : text;
  g_autofree char *list = g_strndup(first, strcspn(first, ")"));
  g_auto(GStrv) names = g_strsplit(list, ", ", -1);
  for (char **name = names; *name; name++) {
    g_autofree char *symbol = *name;
    *name = demangle_symbol(symbol);
  }
  return g_strjoinv(", ", names);
}

static void read_target(Pass *pass, const char *target, const Pass *previous) {
  const char *in_function = g_strrstr(target, " in function ");
  if (strcmp(target, "[module]") == 0 || g_str_has_prefix(target, "module (")) {
    pass->kind = "module";
  } else if (*target == '(' || g_str_has_prefix(target, "SCC (")) {
    pass->kind = "SCC";
    pass->function = read_functions(target);
  } else if (in_function) {
    pass->kind = g_str_has_prefix(target, "loop") ? "loop" : "other";
    pass->function = read_functions(in_function + strlen(" in function "));
  } else if (strcmp(target, "loop") == 0 && strchr(pass->name, ' ')) {
    pass->kind = "loop";
  } else if (strstr(target, "Loop at depth") || strcmp(target, "<unnamed loop>") == 0) {
    /* Older releases leave out a loop's function, but the pass before has just prepared it. */
    pass->kind = "loop";
    pass->function = previous ? g_strdup(previous->function) : NULL;
  } else if (g_str_has_prefix(target, "function (") || !strchr(target, ' ')) {
    pass->kind = "function";
    pass->function = read_functions(target);
  } else {
    pass->kind = "other";
  }
}

/* The back end names no function for a loop, but its next pass is on that function. */
static void name_loops_before(GArray *passes, const Pass *next) {
  for (guint count = passes->len; next->function && passes->data && count > 0; count--) {
    Pass *pass = &g_array_index(passes, Pass, count - 1);
    if (pass->file != next->file || pass->function || strcmp(pass->kind, "loop") != 0) return;
    pass->function = g_strdup(next->function);
  }
}

static void read_pass(GArray *passes, unsigned file, const char *text) {
  char *end = NULL;
  Pass pass = {.file = file, .number = g_ascii_strtoull(text, &end, 10)};
  if (!g_str_has_prefix(end, ") ")) return;
  const char *name = end + strlen(") ");
  /* The names of the back end's passes are phrases, which may have an "on" of their own. */
  const char *on = strstr(name, " on function (");
  if (!on) on = strstr(name, " on ");
  const Pass *previous = passes->len ? &g_array_index(passes, Pass, passes->len - 1) : NULL;
  if (previous && previous->file != file) previous = NULL;
  if (!on || pass.number != (previous ? previous->number + 1 : 1)) return;
  pass.name = g_strndup(name, on - name);
  read_target(&pass, on + strlen(" on "), previous);
  name_loops_before(passes, &pass);
  g_array_append_val(passes, pass);
}

void passes_parse(GArray *passes, unsigned file, const char *output, GString *rest) {
  for (const char *at = output; *at; at += *at == '\n') {
    g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
    at += strlen(line);
    if (passes && g_str_has_prefix(line, RAN)) read_pass(passes, file, line + strlen(RAN));
    if (rest && *line && !g_str_has_prefix(line, PREFIX))
      g_string_append_printf(rest, "%s\n", line);
  }
}

char *explain_compiler_failure(const char *output) {
  static const char marker[] = "Running pass '";
  const char *running = g_strrstr(output, marker);
  if (!running) return g_strdup(strstr(output, "Stack dump:") ? "clang crashes" : "clang fails");
  running += strlen(marker);
  g_autofree char *name = g_strndup(running, strcspn(running, "'\n"));
  g_autofree char *pass = text_escape(name);
  /* clang 14 tracks variables by instruction, and fails on functions with skipped passes. */
  return g_strdup_printf(
      "clang crashes in %s%s", pass,
      strstr(pass, "Live DEBUG_VALUE")
          ? "; add -mllvm -experimental-debug-variable-locations=false, or use a later clang"
          : "");
}
