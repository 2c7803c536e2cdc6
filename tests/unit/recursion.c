#include "analysis/recursion.h"

#include "properties.h"

/* Stretches of noise and of cycles, from few enough sites that they also repeat by chance. */
static GPtrArray *make_stack(GRand *random) {
  GPtrArray *sites = g_ptr_array_new();
  for (int stretches = g_rand_int_range(random, 1, 12); stretches; stretches--) {
    guint period = g_rand_int_range(random, 1, 40);
    guint length = g_rand_int_range(random, 1, g_rand_boolean(random) ? 20 : 400);
    for (guint i = 0; i < length; i++)
      g_ptr_array_add(sites, i < period ? GINT_TO_POINTER(g_rand_int_range(random, 1, 9))
                                        : sites->pdata[sites->len - period]);
  }
  return sites;
}

static void folds_are_true_and_keep_both_ends(GRand *random) {
  g_autoptr(GPtrArray) sites = make_stack(random);
  g_autoptr(GArray) folds = find_repetitions((const void *const *)sites->pdata, sites->len);
  guint displayed = sites->len;
  guint previous_end = 0;
  for (guint i = 0; i < folds->len; i++) {
    const Repetition *fold = &g_array_index(folds, Repetition, i);
    g_assert_cmpuint(fold->first, >=, previous_end + MAX(fold->period, i == 0));
    g_assert_cmpuint(fold->first, <, fold->end);
    g_assert_cmpuint(fold->end, <, sites->len);
    for (guint at = fold->first; fold->period && at < fold->end; at++)
      g_assert_true(sites->pdata[at] == sites->pdata[at - fold->period]);
    displayed -= fold->end - fold->first;
    previous_end = fold->end;
  }
  g_assert_cmpuint(displayed, <=, 200);
}

void add_recursion_properties(void) {
  add_property("/recursion/folds-are-true", folds_are_true_and_keep_both_ends, ROUNDS);
}
