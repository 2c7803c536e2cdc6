#include "coreinspect/diagnose/signature.h"

#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/diagnose/blame.h"
#include "coreinspect/diagnose/python_blame.h"

enum { FRAMES_NAMED = 3, FRAMES_EXAMINED = 4096, TURNS_OF_A_CYCLE = 8, ID_DIGITS = 16 };

static bool is_closure(const char *component) {
  return g_str_has_prefix(component, "{lambda") || g_str_has_prefix(component, "{{closure") ||
         g_str_has_prefix(component, "{closure") || g_str_has_prefix(component, "$_") ||
         g_str_has_prefix(component, "'lambda");
}

char *signature_name(const char *function) {
  g_autofree char *plain = name_without_arguments(function);
  g_auto(GStrv) components = g_strsplit(plain, "::", -1);
  GString *name = g_string_new(NULL);
  for (char **component = components; *component; component++) {
    if (g_str_has_suffix(*component, " const"))
      (*component)[strlen(*component) - strlen(" const")] = '\0';
    if (strcmp(*component, "(anonymous namespace)") == 0) continue;
    g_string_append_printf(name, "%s%s", name->len ? "::" : "",
                           is_closure(*component) ? "{lambda}" : *component);
    if (is_closure(*component)) break;
  }
  return g_string_free(name, FALSE);
}

static char *name_of(Position position) {
  const Module *module = position.frame->site->module;
  if (position.source->function) return signature_name(position.source->function);
  return module ? g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module->name,
                                  position.frame->pc - module->bias)
                : NULL;
}

/* Takes over `name`. */
static void add_once(GPtrArray *names, char *name) {
  if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
    g_ptr_array_add(names, name);
  else
    g_free(name);
}

static void add_callers(const Facts *facts, const Stack *stack, uint32_t start, guint count,
                        GPtrArray *names) {
  for (uint32_t number = start;
       number < MIN(stack_depth(stack), start + FRAMES_EXAMINED) && names->len < count; number++) {
    Position position = position_at(stack, number);
    if (position.frame->found_by == FOUND_BY_SCAN) break;
    if (names->len && python_takes_over(facts, position)) break;
    if (frame_owner(facts->frameworks, position) != CODE_RUNTIME)
      add_once(names, name_of(position));
    if (g_strcmp0(position.source->function, "main") == 0) break;
  }
}

/* Which function of the cycle ran out of stack is chance, and so is what it had called. */
static void add_recursion(const Facts *facts, const Cause *cause, GPtrArray *names) {
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  for (uint32_t number = cause->origin;
       number < MIN(stack_depth(cause->stack), cause->origin + FRAMES_EXAMINED); number++) {
    Position position = position_at(cause->stack, number);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, position.source)) + 1;
    g_hash_table_insert(counts, (void *)position.source, GUINT_TO_POINTER(count));
    if (count == TURNS_OF_A_CYCLE && frame_owner(facts->frameworks, position) != CODE_RUNTIME)
      add_once(names, name_of(position));
  }
}

static void collect_frames(const Facts *facts, const Cause *cause, GPtrArray *names) {
  if (strcmp(cause->kind, "stack-overflow") == 0) add_recursion(facts, cause, names);
  if (strcmp(cause->kind, "deadlock") == 0) {
    const GArray *cycle = cause->cycles->pdata[0];
    for (guint i = 0; i < cycle->len; i++) {
      const Stack *stack = facts->stacks->pdata[g_array_index(cycle, int, i)];
      add_once(names, name_of(position_at(stack, stack_blame(facts->frameworks, stack, 0))));
    }
  }
  g_ptr_array_sort(names, text_compare_elements);
  if (names->len) return;
  /* Past a smashed frame, the callers are whatever the overrun spared. */
  guint count = strcmp(cause->kind, "stack-corruption") == 0 ? 1 : FRAMES_NAMED;
  /* A system library's innermost function tells its bugs apart; the user's frames tell the rest. */
  uint32_t first = cause->origin;
  while (first < cause->blamed &&
         frame_owner(facts->frameworks, position_at(cause->stack, first)) != CODE_SYSTEM)
    first++;
  if (first < cause->blamed && position_at(cause->stack, first).source->function)
    add_callers(facts, cause->stack, first, 1, names);
  add_callers(facts, cause->stack, cause->blamed, count, names);
}

Signature signature_compute(const Facts *facts, const Cause *cause) {
  Signature signature = {.frames = g_ptr_array_new_with_free_func(g_free)};
  if (!python_name_recursion(facts, cause, signature.frames)) {
    collect_frames(facts, cause, signature.frames);
    python_name_callers(facts, cause, signature.frames);
  }
  g_autoptr(GString) text = g_string_new(cause->kind);
  g_string_append_printf(text, "\n%s", cause->identity ? cause->identity : "");
  for (guint i = 0; i < signature.frames->len; i++)
    g_string_append_printf(text, "\n%s", (char *)signature.frames->pdata[i]);
  /* With no frame to go by, at least two programs' crashes stay apart. */
  if (!signature.frames->len)
    g_string_append_printf(text, "\n%s", process_name(cause->stack->process));
  g_autofree char *hash =
      g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
  signature.id = g_strdup_printf("v1:%.*s", ID_DIGITS, hash);
  return signature;
}

void signature_clear(Signature *signature) {
  g_free(signature->id);
  g_ptr_array_unref(signature->frames);
}
