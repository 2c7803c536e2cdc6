#include "coreinspect/diagnose/python_blame.h"

#include "coreinspect/diagnose/blame.h"

enum { FRAMES_EXAMINED = 4096, TURNS_OF_A_CYCLE = 8 };

/* More native frames than this under the innermost Python frame are a recursion of their own. */
enum { DEEPEST_CALL = 256 };

static CodeOwner owner_of(const char *file) {
  if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/")) return CODE_SYSTEM;
  return g_str_has_prefix(file, "<frozen ") || strstr(file, "/lib/python3") ||
                 strstr(file, "/lib64/python3")
             ? CODE_RUNTIME
             : CODE_USER;
}

static guint examined_in(const PythonThread *thread) {
  return thread ? MIN(thread->frames->len, FRAMES_EXAMINED) : 0;
}

const PythonSite *python_blame(const Facts *facts, const Stack *stack) {
  const PythonThread *thread = python_thread(facts->python, stack);
  const PythonSite *best = NULL;
  for (guint i = 0; i < examined_in(thread); i++) {
    const PythonSite *site = g_array_index(thread->frames, PythonFrame, i).site;
    if (!best || owner_of(site->file) > owner_of(best->file)) best = site;
    if (owner_of(best->file) == CODE_USER) break;
  }
  return best;
}

bool python_takes_over(const Facts *facts, Position position) {
  return examined_in(python_thread(facts->python, position.stack)) &&
         python_owns_frame(facts->python, position.frame);
}

/* Keeps `names` sorted from `first` on, and each in it once. */
static void insert_name(GPtrArray *names, guint first, const PythonSite *site) {
  if (!site) return;
  g_autofree char *name = python_site_text(site);
  while (first < names->len && strcmp(names->pdata[first], name) < 0) first++;
  if (first == names->len || strcmp(names->pdata[first], name) != 0)
    g_ptr_array_insert(names, (gint)first, g_steal_pointer(&name));
}

/* Where in its cycle a recursion ran out of stack is chance, so the whole cycle is named. */
bool python_name_recursion(const Facts *facts, const Cause *cause, GPtrArray *names) {
  const PythonThread *thread = python_thread(facts->python, cause->stack);
  if (strcmp(cause->kind, "stack-overflow") != 0 || !thread || !thread->is_woven ||
      g_array_index(thread->frames, PythonFrame, 0).native > DEEPEST_CALL)
    return false;
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  guint first = names->len;
  for (guint i = 0; i < examined_in(thread); i++) {
    const PythonSite *site = g_array_index(thread->frames, PythonFrame, i).site;
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, site)) + 1;
    g_hash_table_insert(counts, (void *)site, GUINT_TO_POINTER(count));
    if (count == TURNS_OF_A_CYCLE) insert_name(names, first, site);
  }
  return names->len > first;
}

void python_name_callers(const Facts *facts, const Cause *cause, GPtrArray *names) {
  guint first = names->len;
  const GArray *waiters = strcmp(cause->kind, "deadlock") == 0 ? cause->cycles->pdata[0] : NULL;
  for (guint i = 0; waiters && i < waiters->len; i++)
    insert_name(names, first,
                python_blame(facts, facts->stacks->pdata[g_array_index(waiters, int, i)]));
  if (names->len == first) insert_name(names, first, python_blame(facts, cause->stack));
}
