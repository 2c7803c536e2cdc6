#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/spelling.h"
#include "tree.h"

enum { MOST_SUGGESTED = 3 };

void suggestions_offer(Suggestions *suggestions, const char *candidate) {
  const char *wanted = name_last_component(suggestions->wanted);
  size_t distance = text_edit_distance(wanted, name_last_component(candidate));
  if (distance > MIN((strlen(wanted) + 1) / 3, 3)) return;
  if (!suggestions->near) suggestions->near = g_ptr_array_new_with_free_func(g_free);
  GPtrArray *near = suggestions->near;
  if (near->len && distance > suggestions->distance) return;
  if (distance < suggestions->distance) g_ptr_array_set_size(near, 0);
  suggestions->distance = distance;
  if (near->len < MOST_SUGGESTED &&
      !g_ptr_array_find_with_equal_func(near, candidate, g_str_equal, NULL))
    g_ptr_array_add(near, g_strdup(candidate));
}

char *suggestions_finish(Suggestions *suggestions) {
  g_autoptr(GPtrArray) near = g_steal_pointer(&suggestions->near);
  if (!near) return g_strdup("");
  g_ptr_array_add(near, NULL);
  g_autofree char *names = g_strjoinv(" or ", (char **)near->pdata);
  return g_strconcat("; did you mean ", names, "?", NULL);
}
