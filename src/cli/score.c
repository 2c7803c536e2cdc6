#include "coreinspect/render/score.h"

#include <stdio.h>

#include "commands.h"
#include "coreinspect/base/error.h"
#include "coreinspect/report/score.h"
#include "coreinspect/score/annotations.h"
#include "output.h"

static bool check_options(const Options *options, double *least, GError **error) {
  const ScoreOptions *own = &options->score;
  if (own->expect && own->modules)
    return fail_usage(error, "--module does not go with --expect, which looks at one stop");
  if (!own->expect && options->frame)
    return fail_usage(error, "--frame chooses the stop for --expect");
  return score_option_parse("--fail-under", own->threshold, least, error);
}

ExitStatus command_score(Session *session, GError **error) {
  const Options *options = session->options;
  const ScoreOptions *own = &options->score;
  double least = 0;
  if (!check_options(options, &least, error)) return EXIT_USAGE;
  g_autoptr(GPtrArray) annotations = own->expect ? annotations_load(own->expect, error) : NULL;
  if (*error) return EXIT_NO_RESULT;
  ScoreRequest request = {(const char *const *)own->modules, annotations, .frame = options->frame};
  double score = 0;
  const json_t *tree = session->result = reporter_score(session->reporter, &request, &score, error);
  if (!tree) return EXIT_NO_RESULT;
  if (!output_deliver(options, render_score, tree, error)) return EXIT_NO_RESULT;
  if (score >= least)
    return analysis_is_complete(session->analysis) ? EXIT_COMPLETE : EXIT_INCOMPLETE;
  fprintf(stderr, "coreinspect: the score, %.4f, is under %g\n", score, least);
  return EXIT_SCORE_TOO_LOW;
}
