#include "recursion.h"

enum {
  LONGEST_PERIOD = 256,
  PERIODS_TRIED = 8,
  FEWEST_TURNS = 3,
  FEWEST_FOLDED = 4,
  /* Recursion that follows its input, as in a parser, has no cycle but is no less long. */
  MOST_DISPLAYED = 200,
  KEPT_INNERMOST = 40,
  KEPT_OUTERMOST = 30,
};

/* The period with which the frames from `first` repeat the longest, and where they stop. */
static Repetition longest_run(const void *const *sites, guint count, guint first) {
  Repetition best = {first, first, 0};
  guint tried = 0;
  for (guint period = 1;
       period <= LONGEST_PERIOD && first + FEWEST_TURNS * period <= count && tried < PERIODS_TRIED;
       period++) {
    if (sites[first + period] != sites[first]) continue;
    if (best.period && period % best.period == 0 && first + period < best.end) continue;
    tried++;
    guint end = first + period;
    while (end < count && sites[end] == sites[end - period]) end++;
    if (end - first >= FEWEST_TURNS * period && end > best.end)
      best = (Repetition){first, end, period};
  }
  return best;
}

/* The frame that is `wanted` displayed frames from the innermost one. */
static guint skip_displayed(const GArray *folds, guint wanted) {
  FOR_EACH_ELEMENT (const Repetition, fold, folds) {
    if (fold->first > wanted) break;
    wanted += fold->end - fold->first;
  }
  return wanted;
}

static void fold_the_middle(GArray *folds, guint displayed) {
  Repetition middle = {skip_displayed(folds, KEPT_INNERMOST),
                       skip_displayed(folds, displayed - KEPT_OUTERMOST), 0};
  guint first = 0;
  while (first < folds->len && g_array_index(folds, Repetition, first).end <= middle.first) first++;
  guint end = first;
  while (end < folds->len && g_array_index(folds, Repetition, end).end <= middle.end) end++;
  /* A cycle that is folded further out must stay on display. */
  const Repetition *next = end < folds->len ? &g_array_index(folds, Repetition, end) : NULL;
  if (next) middle.end = MIN(middle.end, next->first - next->period);
  if (middle.end <= middle.first) return;
  g_array_remove_range(folds, first, end - first);
  g_array_insert_val(folds, first, middle);
}

GArray *find_repetitions(const void *const *sites, guint count) {
  GArray *folds = g_array_new(FALSE, FALSE, sizeof(Repetition));
  guint displayed = count;
  for (guint first = 0; first < count;) {
    Repetition run = longest_run(sites, count, first);
    /* One turn shows the cycle; the last frame shows the values that it was entered with. */
    Repetition fold = {first + run.period, run.end - 1, run.period};
    if (run.period && fold.end - fold.first >= FEWEST_FOLDED) {
      g_array_append_val(folds, fold);
      displayed -= fold.end - fold.first;
      first = run.end;
    } else {
      first++;
    }
  }
  if (displayed > MOST_DISPLAYED) fold_the_middle(folds, displayed);
  return folds;
}
