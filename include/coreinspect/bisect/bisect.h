/* Finds the optimization pass that brings a crash or costs debuggability. One limit counts the
 * passes of all sources in order: those before it run in full, those after it not at all. */
#pragma once

#include "coreinspect/bisect/compile_command.h"
#include "coreinspect/bisect/outcome.h"
#include "coreinspect/bisect/passes.h"

typedef enum { FIND_NOTHING, FIND_CRASH, FIND_SCORE } Goal;

typedef struct {
  const CompileCommand *command;
  char *const *arguments; /* of the program */
  const char *directory;
  const char *name; /* of the program, and of the files that are left in `directory` */
  Goal goal;
  bool sweeps;
  bool any_signature; /* FIND_CRASH: every crash counts, not only that with all passes */
  double threshold;   /* FIND_SCORE: the score to fall below; if negative, that at limit 0 */
  double seconds;     /* for each run */
  unsigned jobs;
  unsigned runs;             /* how often a result must repeat to be believed */
  const char *inspection_id; /* changes whenever `inspect` would answer differently */

  /* These are called from several threads: `inspect` at once, the others one at a time. */
  void *data;
  /* Gives an Outcome's findings. */
  json_t *(*inspect)(void *data, const char *program, const char *core, GError **error);
  /* `resumed` of the `done` steps were taken by an earlier run. */
  void (*progress)(void *data, unsigned done, unsigned resumed, unsigned total);
  /* What the compiler said, ahead of the error that it failed. */
  void (*show_diagnostics)(void *data, const char *text);
} BisectOptions;

typedef struct Trials Trials;

typedef struct {
  const BisectOptions *options;
  Trials *trials;
  const char *compiler; /* its version */
  const GArray *passes; /* Pass; limit N runs the first N */
  unsigned found;       /* the limit at which the goal is first met, or 0 */
  char *why_not_found;  /* only after a sweep; a search that finds nothing is an error */
  double threshold;
} Bisection;

/* `options` must outlive the result. With a pass found, the directory holds the programs
 * NAME-before and NAME-after, and the NAME-before.core and NAME-after.core of those that crash. */
Bisection *bisect_run(const BisectOptions *options, GError **error);

/* NULL for a limit that was not tried. */
const Outcome *bisection_outcome(const Bisection *bisection, unsigned limit);

/* Removes what an interrupted sweep would resume from. */
void bisection_destroy(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_destroy)
